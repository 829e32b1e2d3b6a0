"""Classify one pair of parts by their surfaces: the kind of clash, its size and a point on it.

The kinds are tested in this order, and the first that fits is the answer.

1. duplicate: neither surface strays from the other by more than the tolerance.
2. The parts have a depth, which `pair.py` defines and measures.
   - enclosed: one part sticks out of the other by no more than the tolerance.
   - overlapping: the depth exceeds the tolerance.
   - touching: it does not.
3. touching: some faces intersect, or the distance between the parts is within the tolerance.
4. near: the distance is under the clearance.

Whether faces intersect is decided exactly. A pair that would pass gets a caveat if one part reaches
into a region of the other that may be material or air.
"""

import math
from collections.abc import Sequence

import numpy as np

from meshclash.bvh.distance.queries import distances_between
from meshclash.kernel.threads import run_each
from meshclash.mesh.solid.solid import Solid
from meshclash.scene.clash import caveats
from meshclash.scene.clash.buried_faces import without_buried_faces
from meshclash.scene.clash.depth.regions import ANYWHERE, INSIDE, ON, OUTSIDE
from meshclash.scene.clash.pair import Body, Extent, Pair, Seeds, named_solid
from meshclash.scene.clash.tolerances import PartScale, tolerances_of
from meshclash.scene.clash.verdict import ClashData, ClashOptions, Kind
from meshclash.scene.part import Part


class SurfaceClassifier:
    """Classifies pairs among the given parts. Several threads may call it at once."""

    def __init__(self, parts: Sequence[tuple[Part, PartScale]], options: ClashOptions) -> None:
        one_per_mesh = {part.mesh: part for part, _ in parts}
        solids = dict(zip(one_per_mesh, run_each(named_solid, list(one_per_mesh.values()))))
        self._bodies = {part: Body(part, scale, solids[part.mesh]) for part, scale in parts}
        self._options = options

    def __call__(self, a: Part, b: Part) -> ClashData | None:
        """Return the clash between two parts, or `None` if they are far enough apart."""
        first, second = self._bodies[a], self._bodies[b]
        pair = Pair(first, second, tolerances_of(first.scale, second.scale, self._options))
        data = _classify(pair)
        if data and data.depth:
            trimmed = without_buried_faces(pair, is_duplicate=data.kind == "duplicate")
            data = data if trimmed is pair else _classify(trimmed)
        if (data is None or data.kind == "touching") and (caveat := _ambiguity(pair)):
            data = data or _classify_by_distance(pair, math.inf)
            return data and data._replace(caveat=caveat)
        return data and caveats.with_rounding_caveat(data, pair.tolerances)


def _classify(pair: Pair) -> ClashData | None:
    a, b, tolerance = pair.a, pair.b, pair.tolerances.depth

    def clash(kind: Kind, depth: Extent) -> ClashData:
        return ClashData(kind, depth.length, 0.0, tolerance, depth.point)

    if _is_duplicate(pair):
        # Copies intersect at every face. Listing those pairs is slow and tells nothing new.
        thickness = pair.thickness(Seeds(on_faces=True))
        return clash("duplicate", thickness if thickness.length else _at_a_vertex(a.part))
    thickness = pair.thickness()
    if thickness.length and any(_is_enclosed(pair, body, thickness.length) for body in (a, b)):
        return clash("enclosed", thickness)
    if (depth := pair.depth(thickness)).length:
        return clash("overlapping" if depth.length > tolerance else "touching", depth)
    if len(points := pair.contacts.points):
        most_central = points[np.square(points - points.mean(axis=0)).sum(axis=1).argmin()]
        return clash("touching", Extent(0.0, tuple(most_central.tolist())))
    return _classify_by_distance(pair, pair.tolerances.clearance)


def _is_duplicate(pair: Pair) -> bool:
    """Return whether the Hausdorff distance between the surfaces is within the tolerance."""
    if pair.a.record == pair.b.record:  # the same mesh in the same pose
        return True
    return not any(pair.exceeds_tolerance(body, (ON, ANYWHERE)) for body in (pair.a, pair.b))


def _is_enclosed(pair: Pair, inner: Body, thickness: float) -> bool:
    return (
        not pair.other_than(inner).solid.is_sheet
        # The inner surface does not stick out.
        and not pair.exceeds_tolerance(inner, (ON, OUTSIDE))
        # Nor does the inner material, as it would if it covered a cavity of the outer part.
        and (inner.solid.is_sheet or not pair.exceeds_tolerance(inner, (INSIDE, OUTSIDE)))
        # A part thinner than the tolerance passes both tests if it merely lies on top.
        and (thickness > pair.tolerances.depth or pair.exceeds_tolerance(inner, (ON, INSIDE)))
    )


def _classify_by_distance(pair: Pair, clearance: float) -> ClashData | None:
    """Classify parts that neither overlap nor intersect."""
    tolerances = pair.tolerances._replace(clearance=clearance)
    poses = pair.a.part.pose[None].copy(), pair.b.part.pose[None].copy()
    # The boundary has no copies of faces to slow the search, but it serves only if nothing moved.
    a, b = (
        body.part.mesh if body.solid.displacement else body.solid.boundary
        for body in (pair.a, pair.b)
    )
    max_distance = max(tolerances.depth + tolerances.noise, tolerances.clearance)
    closest = distances_between(a.bvh, b.bvh, *poses, max_distance)[0]
    gap = float(closest["distance"])
    if (kind := tolerances.kind_of_gap(gap)) is None:
        return None
    middle = tuple((0.5 * (closest["point_a"] + closest["point_b"])).tolist())
    return ClashData(kind, 0.0, gap if gap > tolerances.noise else 0.0, tolerances.depth, middle)


def _ambiguity(pair: Pair) -> str | None:
    """Return a caveat if one part overlaps a region of the other that is in doubt."""
    for body, caveat in (pair.a, caveats.AMBIGUOUS_A), (pair.b, caveats.AMBIGUOUS_B):
        if (region := body.solid.doubtful) is not None:
            doubtful = Body(body.part, body.scale, Solid(region, region))
            overlap = Pair(doubtful, pair.other_than(body), pair.tolerances).thickness()
            if overlap.length > pair.tolerances.depth:
                return caveat
    return None


def _at_a_vertex(part: Part) -> Extent:
    """Return a depth of 0 at some point of the part's surface."""
    x, y, z = part.pose[:3] @ (*part.mesh.vertices[part.mesh.faces[0, 0]], 1.0)
    return Extent(0.0, (float(x), float(y), float(z)))
