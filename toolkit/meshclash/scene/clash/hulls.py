"""Classify a pair of parts by their convex hulls, as a physics engine would see them."""

from collections.abc import Sequence

from meshclash.convex.queries import distance
from meshclash.convex.shapes import Hull
from meshclash.kernel.arrays import Ints
from meshclash.scene.clash.caveats import with_rounding_caveat
from meshclash.scene.clash.tolerances import PartScale, tolerances_of
from meshclash.scene.clash.verdict import ClashData, ClashOptions
from meshclash.scene.part import Part, named_errors


class HullClassifier:
    """Classifies (k, 2) pairs of rows in `parts` with GJK and EPA.

    The depth is the penetration depth: the shortest translation that separates the hulls.
    """

    def __init__(
        self, parts: Sequence[tuple[Part, PartScale]], pairs: Ints, options: ClashOptions
    ) -> None:
        self._hulls = {part: _hull_of(part) for part, _ in parts}
        self._pairs, self._options = [(parts[a], parts[b]) for a, b in pairs.tolist()], options

    def __call__(self, index: int) -> ClashData | None:
        (a, scale_a), (b, scale_b) = self._pairs[index]
        tolerances = tolerances_of(scale_a, scale_b, self._options)
        closest = distance(self._hulls[a], self._hulls[b], a.pose, b.pose)
        depth, gap = float(closest.depth), float(closest.distance)
        overlaps = depth > tolerances.depth + tolerances.noise
        if (kind := "overlapping" if overlaps else tolerances.kind_of_gap(gap)) is None:
            return None
        middle = tuple((0.5 * (closest.point_a + closest.point_b)).tolist())
        data = ClashData(kind, depth, gap, tolerances.depth, middle)
        return with_rounding_caveat(data, tolerances)


def _hull_of(part: Part) -> Hull:
    with named_errors(part):
        return part.mesh.convex_hull
