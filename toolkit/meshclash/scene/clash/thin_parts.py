"""Detect two thin parts that pass through each other, such as a wire through a foil.

Their overlap is thinner than the tolerance, and neither surface gets far inside the other part. So
we start in the overlap, and climb each surface away from the other, in both directions. The parts
pass through each other only if all four climbs get further than the tolerance.
"""

from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed
from meshclash.kernel.vectors import Vec3
from meshclash.mesh.faces import normalised
from meshclash.mesh.solid.solid import Solid

# A ball spans a part if the part ends within this many radii behind its centre. The factor is 1
# for a plate, and 2 for a wire with three sides.
_SPAN = 2.1
# Each step of a climb is twice as long as the last. It gains sin^2 of the angle between the parts,
# so this many steps find a crossing of about 4 degrees or more.
_STEPS = 8


class PosedSolid(NamedTuple):
    solid: Solid
    pose: Floats


def depth_through(a: PosedSolid, b: PosedSolid, centre: Vec3, tolerance: float) -> float:
    """Return the least of the four climbs, given the centre of the largest ball in the overlap.

    The result is 0 if the ball spans neither part, as where two thick parts barely overlap.
    """
    start = np.array(centre)
    if not (_is_spanned(a, start) or _is_spanned(b, start)):
        return 0.0
    return min(_climb(a, b, start, tolerance), _climb(b, a, start, tolerance))


def _is_spanned(part: PosedSolid, centre: Floats) -> bool:
    if part.solid.is_sheet:
        return False
    own = transformed(np.linalg.inv(part.pose), centre)
    nearest = part.solid.boundary.closest_point(own).point
    return not part.solid.material.contains(own + _SPAN * (own - nearest))


def _climb(part: PosedSolid, wall: PosedSolid, start: Floats, tolerance: float) -> float:
    """Follow a part's surface away from a wall, on both sides. Return the lesser height."""
    to_wall, to_part = np.linalg.inv(wall.pose), np.linalg.inv(part.pose)
    nearest = wall.solid.boundary.closest_point(transformed(to_wall, start))
    normal = normalised(wall.solid.boundary.face_normals[[nearest.face]] @ to_wall[:3, :3])[0]
    half_width = abs((transformed(wall.pose, nearest.point) - start) @ normal)
    points, directions = np.stack([start, start]), np.stack([normal, -normal])
    for doubling in range(_STEPS):
        targets = points + (tolerance + half_width) * 2**doubling * directions
        closest = part.solid.boundary.closest_point(transformed(to_part, targets))
        points = transformed(part.pose, closest.point)
    return float(((points - start) * directions).sum(axis=1).min() - half_width)
