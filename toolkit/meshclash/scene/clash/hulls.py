"""The verdict on two parts' convex hulls, as a physics engine would see them."""

from collections.abc import Sequence

from meshclash.convex.queries import distance
from meshclash.convex.shapes import Hull
from meshclash.scene.clash.result import ClashData, ClashOptions, Kind
from meshclash.scene.clash.tolerances import Size, default_tolerance
from meshclash.scene.part import Part, naming


class HullJudge:
    """Judges pairs of some parts by GJK. A depth is the shortest move that parts the hulls."""

    def __init__(self, parts: Sequence[tuple[Part, Size]], terms: ClashOptions) -> None:
        self._hulls = {part: _hull_of(part) for part, _ in parts}
        self._sizes, self._terms = dict(parts), terms

    def __call__(self, a: Part, b: Part) -> ClashData | None:
        sizes, (tolerance, clearance, _) = (self._sizes[a], self._sizes[b]), self._terms
        tolerance = default_tolerance(*sizes) if tolerance is None else tolerance
        found = distance(self._hulls[a], self._hulls[b], a.pose, b.pose)
        noise = sizes[0].noise + sizes[1].noise
        kind: Kind = "touching"
        if abs(found.signed_distance) > tolerance + noise:
            kind = "overlapping" if found.depth else "near"
        if kind == "near" and found.distance >= clearance - noise:
            return None
        middle = tuple((0.5 * (found.point_a + found.point_b)).tolist())
        return ClashData(kind, float(found.depth), float(found.distance), tolerance, middle)


def _hull_of(part: Part) -> Hull:
    with naming(part):
        return part.mesh.convex_hull
