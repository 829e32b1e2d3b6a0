"""Classify a pair of parts by their convex hulls, as a physics engine would see them."""

from collections.abc import Sequence

from meshclash.convex.queries import distance
from meshclash.convex.shapes import Hull
from meshclash.scene.clash.result import ClashData, ClashOptions, Kind
from meshclash.scene.clash.tolerances import PartScale, default_tolerance
from meshclash.scene.part import Part, named_errors


class HullClassifier:
    """Classifies pairs among the given parts with GJK and EPA.

    The depth is the penetration depth: the shortest translation that separates the hulls.
    """

    def __init__(self, parts: Sequence[tuple[Part, PartScale]], options: ClashOptions) -> None:
        self._hulls = {part: _hull_of(part) for part, _ in parts}
        self._scales, self._options = dict(parts), options

    def __call__(self, a: Part, b: Part) -> ClashData | None:
        scales, (tolerance, clearance, _) = (self._scales[a], self._scales[b]), self._options
        tolerance = default_tolerance(*scales) if tolerance is None else tolerance
        closest = distance(self._hulls[a], self._hulls[b], a.pose, b.pose)
        noise = scales[0].noise + scales[1].noise
        kind: Kind = "touching"
        if abs(closest.signed_distance) > tolerance + noise:
            kind = "overlapping" if closest.depth else "near"
        if kind == "near" and closest.distance >= clearance - noise:
            return None
        middle = tuple((0.5 * (closest.point_a + closest.point_b)).tolist())
        return ClashData(kind, float(closest.depth), float(closest.distance), tolerance, middle)


def _hull_of(part: Part) -> Hull:
    with named_errors(part):
        return part.mesh.convex_hull
