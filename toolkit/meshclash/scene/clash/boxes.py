"""What the oriented boxes of two parts prove about them, for many pairs at once.

Both boxes are projected on the normals of their six pairs of sides. The overlap of two parts lies
within that of their projections on any axis, so the narrowest of those bounds the depth. Walls,
slabs and furniture mostly meet in a side of their boxes, and then the bound is the depth itself.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.vectors import NOWHERE

# A length below is off by at most this multiple of the two parts' noise. A term of it is rounded
# at most 25 times, counting the four in a world vertex. A part's terms add up to at most sqrt(3)
# times the size of which its noise is four roundings, and 25 * sqrt(3) / 4 is under 11.
ERROR_PER_NOISE = 16.0

_CHUNK = 1 << 10


class BoxBounds(NamedTuple):
    """Bounds for one pair, in world space, before rounding errors. The defaults prove nothing."""

    penetration: float = math.inf  # after a shift this long, a plane would separate the parts
    width: float = math.inf  # of a slab that holds their overlap
    a_sticks_out: float = 0.0  # some vertex of `a` is at least this far from the box of `b`
    b_sticks_out: float = 0.0
    middle: Sequence[float] = NOWHERE  # a guess at the middle of the overlap


def box_bounds(boxes: Floats, poses: Floats, pairs: Ints) -> list[BoxBounds]:
    """Compare (k, 2) pairs of rows. The (n, 2, 3) boxes must be tight, in the meshes' space."""
    linear = poses[:, :3, :3]
    centres = (linear @ boxes.mean(axis=1)[..., None])[..., 0] + poses[:, :3, 3]
    half_edges = linear * ((boxes[:, 1] - boxes[:, 0]) / 2)[:, None]  # in columns
    edges = _unit(linear.transpose(0, 2, 1))
    normals = _unit(np.cross(edges[:, [1, 2, 0]], edges[:, [2, 0, 1]]))
    chunks = (pairs[start : start + _CHUNK] for start in range(0, len(pairs), _CHUNK))
    return [
        bounds
        for rows in chunks
        for bounds in _compare(centres[rows], half_edges[rows], normals[rows].reshape(-1, 6, 3))
    ]


def _compare(centres: Floats, half_edges: Floats, axes: Floats) -> list[BoxBounds]:
    """The arrays' first index is the pair. The second is its part, or one of its six axes."""
    middles = centres @ axes.transpose(0, 2, 1)
    x, y, z = np.abs(axes[:, None] @ half_edges).transpose(3, 0, 1, 2)
    radii = x + y + z
    low, high = (middles - radii).max(axis=1), (middles + radii).min(axis=1)
    # Each side of a tight box has a vertex on it, so one gets at least this far along the axis.
    reach = 2 * np.maximum(np.maximum(x, y), z) - radii
    offset = np.abs(middles - middles[:, ::-1])
    sticks_out = (offset + reach - radii[:, ::-1]).max(axis=2)
    shift = ((low + high) / 2 - middles[:, 0])[:, None, :3] @ axes[:, :3]
    penetration = (radii.sum(axis=1) - offset[:, 0]).min(axis=1)
    columns = penetration, (high - low).min(axis=1), *sticks_out.T, centres[:, 0] + shift[:, 0]
    return list(map(BoxBounds, *(column.tolist() for column in columns)))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.hypot.reduce(vectors, axis=-1, keepdims=True))
