"""Pairs of faces that meet, each packed in an int64 so that one sort puts them in order."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import MAX_FACES
from meshclash.kernel.arrays import Ints
from meshclash.kernel.jit import inlined

_KINDS = 4
MOST_POSES = 128  # what the remaining bits can count


class FacePairs(NamedTuple):
    pose: Ints
    faces: Ints  # (k, 2)
    kinds: Ints  # as `triangle_triangle.meeting` gives them


@inlined
def note(keys: Ints, count: int, pose: int, a: int, b: int, kind: int) -> int:
    """Count a pair, unless its kind is `APART`, and write it if there is room."""
    if count < len(keys):
        keys[count] = ((pose * MAX_FACES + a) * MAX_FACES + b) * _KINDS + kind
    return count + (kind != 0)


def collect(search: Callable[[Ints], int], room: int) -> Ints:
    """What a search notes. It runs again if the room was too little."""
    keys = np.empty(room, np.int64)
    if (count := search(keys)) > room:
        search(keys := np.empty(count, np.int64))
    return keys[:count].copy()


def unpack(keys: Ints) -> FacePairs:
    face_bits, kind_bits = MAX_FACES.bit_length() - 1, _KINDS.bit_length() - 1
    faces = np.empty((len(keys), 2), np.int64)
    np.right_shift(keys, face_bits + kind_bits, out=faces[:, 0])
    np.right_shift(keys, kind_bits, out=faces[:, 1])
    faces &= MAX_FACES - 1
    return FacePairs(keys >> (2 * face_bits + kind_bits), faces, keys & (_KINDS - 1))
