"""The list of intersecting face pairs that a search returns.

Each pair is packed into one int64 *key*, so that a plain sort puts the pairs in order. From the
highest bits down, a key holds the pose's index, the two face indices and the kind of intersection.
Those leave 7 of its 63 bits for the pose.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import MAX_FACES
from meshclash.kernel.arrays import Ints
from meshclash.kernel.jit import inlined

_KINDS = 4


class FacePairs(NamedTuple):
    pose: Ints
    faces: Ints  # (k, 2)
    kinds: Ints  # as `geometry.triangle_triangle.classify_intersection` returns them


@inlined
def append_pair(keys: Ints, count: int, pose: int, a: int, b: int, kind: int) -> int:
    """Add a pair unless its kind is `APART`, which is 0, and return the new count.

    A pair that does not fit in `keys` is still counted.
    """
    if count < len(keys):
        keys[count] = ((pose * MAX_FACES + a) * MAX_FACES + b) * _KINDS + kind
    return count + (kind != 0)


def collect(search: Callable[[Ints], int], capacity: int) -> Ints:
    """Run a search that fills an array and returns its count. If that overflows, run it again."""
    keys = np.empty(capacity, np.int64)
    if (count := search(keys)) > capacity:
        search(keys := np.empty(count, np.int64))
    return keys[:count].copy()


def unpack(keys: Ints) -> FacePairs:
    face_bits, kind_bits = MAX_FACES.bit_length() - 1, _KINDS.bit_length() - 1
    faces = np.empty((len(keys), 2), np.int64)
    np.right_shift(keys, face_bits + kind_bits, out=faces[:, 0])
    np.right_shift(keys, kind_bits, out=faces[:, 1])
    faces &= MAX_FACES - 1
    return FacePairs(keys >> (2 * face_bits + kind_bits), faces, keys & (_KINDS - 1))
