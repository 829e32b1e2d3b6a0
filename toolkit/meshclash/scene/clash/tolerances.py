"""The tolerances for a pair of parts.

Only `noise`, the float64 resolution at a part's world position, changes when the part moves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshclash.geometry.predicates import EPSILON
from meshclash.scene.clash.verdict import ClashOptions, Kind
from meshclash.scene.part import Part

# The default tolerance, as a fraction of the smaller part's diagonal. On a 100 mm part it is 1 um:
# finer than machining, yet 170 float32 roundings, so it absorbs an exporter's arithmetic.
_RELATIVE_TOLERANCE = 1e-5

# A world coordinate is ((m0*x + m1*y) + m2*z) + m3, in which a term is rounded at most four times.
_WORLD_ROUNDOFF = 4 * EPSILON


class PartScale(NamedTuple):
    """The world lengths that a part's tolerances come from."""

    diagonal: float  # of the mesh's own bounding box, scaled by the pose
    rounding: float  # the mesh's precision, scaled by the pose
    noise: float  # how far applying the pose in float64 can move a vertex


def scales_of(parts: Sequence[Part]) -> list[PartScale]:
    poses = np.array([part.pose[:3] for part in parts]).reshape(-1, 3, 4)
    bounds = np.array([part.mesh.bounds for part in parts]).reshape(-1, 2, 3)
    lengths = np.hypot.reduce(poses, axis=1)
    axis_scales, translation = lengths[:, :3], lengths[:, 3]
    diagonal = np.hypot.reduce(axis_scales * (bounds[:, 1] - bounds[:, 0]), axis=1)
    # The distance from the mesh's own origin to the furthest corner of its box.
    radius = np.hypot.reduce(axis_scales * np.abs(bounds).max(axis=1), axis=1)
    rounding = axis_scales.max(axis=1) * [part.mesh.precision for part in parts]
    columns = diagonal, rounding, _WORLD_ROUNDOFF * (radius + translation)
    return list(map(PartScale, *(column.tolist() for column in columns)))


def default_tolerance(a: PartScale, b: PartScale) -> float:
    """Return a share of the smaller diagonal, or the meshes' rounding if that is more."""
    return max(_RELATIVE_TOLERANCE * min(a.diagonal, b.diagonal), a.rounding + b.rounding)


class Tolerances(NamedTuple):
    """The world lengths that one pair is judged by."""

    depth: float  # the user's tolerance, or else the default
    default: float
    clearance: float
    diagonal: float  # of the smaller part
    rounding: float  # of the two parts together
    noise: float  # likewise

    def kind_of_gap(self, gap: float) -> Kind | None:
        """Return the kind for parts that are `gap` apart. Noise never counts against them.

        A tolerance as wide as the clearance would cancel it. The gap that counts as contact is
        then the default tolerance or, if that is too wide as well, the rounding.
        """
        narrower = (each for each in (self.depth, self.default) if each < self.clearance)
        if next(narrower, self.rounding) + self.noise < gap < self.clearance - self.noise:
            return "near"
        return "touching" if gap <= self.depth + self.noise else None


def tolerances_of(a: PartScale, b: PartScale, options: ClashOptions) -> Tolerances:
    default = default_tolerance(a, b)
    depth = default if options.tolerance is None else options.tolerance
    sizes = min(a.diagonal, b.diagonal), a.rounding + b.rounding, a.noise + b.noise
    return Tolerances(depth, default, options.clearance, *sizes)
