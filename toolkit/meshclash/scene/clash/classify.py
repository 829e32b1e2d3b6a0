"""Classify one pair of parts by their surfaces: the kind of clash, its size and a point on it.

The kinds are tested in this order, and the first that fits is the answer.

1. duplicate: neither surface strays from the other by more than the tolerance.
2. The parts have a depth, which `pair.py` defines and measures.
   - enclosed: one part sticks out of the other by no more than the tolerance.
   - overlapping: the depth exceeds the tolerance.
   - touching: it does not.
3. touching: some faces intersect, or the distance between the parts is within the tolerance.
4. near: the distance is under the clearance.

The parts' boxes often prove that a step cannot succeed (`boxes.py`), and then it is skipped.
Whether faces intersect is decided exactly. A pair that would pass gets a caveat if one part reaches
into a region of the other that may be material or air.
"""

import math
from collections.abc import Sequence

import numpy as np

from meshclash.bvh.distance.queries import distances_between
from meshclash.kernel.arrays import Ints
from meshclash.kernel.threads import run_each
from meshclash.kernel.vectors import Vec3, add, scaled
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.solid import Solid
from meshclash.scene.clash import caveats
from meshclash.scene.clash.boxes import box_bounds
from meshclash.scene.clash.buried_faces import without_buried_faces
from meshclash.scene.clash.depth.regions import ANYWHERE, INSIDE, ON, OUTSIDE
from meshclash.scene.clash.pair import Body, Extent, Pair, Seeds, named_solid
from meshclash.scene.clash.tolerances import PartScale, Tolerances, tolerances_of
from meshclash.scene.clash.verdict import ClashData, ClashOptions, Kind
from meshclash.scene.part import Part


class SurfaceClassifier:
    """Classifies (k, 2) pairs of rows in `parts`. Several threads may call it at once."""

    def __init__(
        self, parts: Sequence[tuple[Part, PartScale]], pairs: Ints, options: ClashOptions
    ) -> None:
        one_per_mesh = {part.mesh: part for part, _ in parts}
        solids = dict(zip(one_per_mesh, run_each(named_solid, list(one_per_mesh.values()))))
        bodies = [Body(part, scale, solids[part.mesh]) for part, scale in parts]
        boxes = np.array([body.solid.boundary._extent.bounds for body in bodies]).reshape(-1, 2, 3)
        poses = np.array([body.poses for body in bodies]).reshape(-1, 4, 4)
        self._pairs = [(bodies[a], bodies[b]) for a, b in pairs.tolist()]
        self._boxes, self._options = box_bounds(boxes, poses, pairs), options

    def __call__(self, index: int) -> ClashData | None:
        """Return the clash of one of the pairs, or `None` if its parts are far enough apart."""
        a, b = self._pairs[index]
        pair = Pair(a, b, tolerances_of(a.scale, b.scale, self._options), self._boxes[index])
        if pair.is_separated and not _is_duplicate(pair):
            data = _classify_separated(pair)
        else:
            data = _classify_solids(pair)
            if (data is None or data.kind == "touching") and (caveat := _ambiguity(pair)):
                data = data or _classify_by_distance(
                    pair, pair.tolerances._replace(clearance=math.inf)
                )
                return data and data._replace(caveat=caveat)
        return data and caveats.with_rounding_caveat(data, pair.tolerances)


def _classify_separated(pair: Pair) -> ClashData | None:
    """Classify parts that have no depth. One common point will do, so no contacts are listed."""
    a, b = pair.a.solid, pair.b.solid
    if a.displacement or b.displacement:  # The faces that close a crack may be the ones that touch.
        gap, point = _closest(pair, a.boundary, b.boundary, 0.0, 0.0)
        if gap == 0.0:
            return ClashData("touching", 0.0, 0.0, pair.tolerances.depth, point)
    return _classify_by_distance(pair, pair.tolerances)


def _classify_solids(pair: Pair) -> ClashData | None:
    """Classify a pair, and do so again without its buried faces if they may change the answer."""
    tolerance = pair.tolerances.depth
    if pair.sticks_out(pair.a) and pair.sticks_out(pair.b) and pair.overlap.length > tolerance:
        ball = pair.overlap  # The kind is settled, and only the depth can change.
        if not pair.fills_boxes(ball):
            has_sheet = pair.a.solid.is_sheet or pair.b.solid.is_sheet
            ball = max(ball, without_buried_faces(pair, locally=not has_sheet).overlap)
        return ClashData("overlapping", ball.length, 0.0, tolerance, ball.point)
    data = _classify(pair)
    if not (data and data.depth):
        return data
    trimmed = without_buried_faces(pair, is_duplicate=data.kind == "duplicate")
    return data if trimmed is pair else _classify(trimmed)


def _classify(pair: Pair) -> ClashData | None:
    a, b, tolerance = pair.a, pair.b, pair.tolerances.depth

    def clash(kind: Kind, depth: Extent) -> ClashData:
        return ClashData(kind, depth.length, 0.0, tolerance, depth.point)

    if _is_duplicate(pair):
        # Copies intersect at every face. Listing those pairs is slow and tells nothing new.
        thickness = pair.thickness(Seeds(on_faces=True))
        return clash("duplicate", thickness if thickness.length else _at_a_vertex(a.part))
    thickness = pair.overlap
    if thickness.length and any(_is_enclosed(pair, body, thickness.length) for body in (a, b)):
        return clash("enclosed", thickness)
    if (depth := pair.depth(thickness)).length:
        return clash("overlapping" if depth.length > tolerance else "touching", depth)
    if len(points := pair.contacts.points):
        most_central = points[np.square(points - points.mean(axis=0)).sum(axis=1).argmin()]
        return clash("touching", Extent(0.0, tuple(most_central.tolist())))
    return _classify_by_distance(pair, pair.tolerances)


def _is_duplicate(pair: Pair) -> bool:
    """Return whether the Hausdorff distance between the surfaces is within the tolerance."""
    if pair.sticks_out(pair.a) or pair.sticks_out(pair.b):
        return False
    if pair.a.record == pair.b.record:  # the same mesh in the same pose
        return True
    return not any(pair.exceeds_tolerance(body, (ON, ANYWHERE)) for body in (pair.a, pair.b))


def _is_enclosed(pair: Pair, inner: Body, thickness: float) -> bool:
    return (
        not pair.other_than(inner).solid.is_sheet
        # The inner surface does not stick out.
        and not pair.sticks_out(inner)
        and not pair.exceeds_tolerance(inner, (ON, OUTSIDE))
        # Nor does the inner material, as it would if it covered a cavity of the outer part.
        and (inner.solid.is_sheet or not pair.exceeds_tolerance(inner, (INSIDE, OUTSIDE)))
        # A part thinner than the tolerance passes both tests if it merely lies on top.
        and (thickness > pair.tolerances.depth or pair.exceeds_tolerance(inner, (ON, INSIDE)))
    )


def _classify_by_distance(pair: Pair, tolerances: Tolerances) -> ClashData | None:
    """Classify parts that do not overlap."""
    max_distance = max(tolerances.depth + tolerances.noise, tolerances.clearance)
    gap, middle = _closest(
        pair, _surface_of(pair.a), _surface_of(pair.b), max_distance, tolerances.noise
    )
    if (kind := tolerances.kind_of_gap(gap)) is None:
        return None
    return ClashData(kind, 0.0, gap if gap > tolerances.noise else 0.0, tolerances.depth, middle)


def _surface_of(body: Body) -> Mesh:
    """The boundary has no copies of faces to slow a search, but it serves only if nothing moved."""
    return body.part.mesh if body.solid.displacement else body.solid.boundary


def _closest(
    pair: Pair, a: Mesh, b: Mesh, max_distance: float, enough: float
) -> tuple[float, Vec3]:
    """Return the gap between a mesh of each body, and its middle."""
    rows = distances_between(a.bvh, b.bvh, pair.a.poses, pair.b.poses, max_distance, enough)
    gap, on_a, on_b, _, _ = rows.item()
    return gap, scaled(add(on_a.tolist(), on_b.tolist()), 0.5)


def _ambiguity(pair: Pair) -> str | None:
    """Return a caveat if one part overlaps a region of the other that is in doubt."""
    for body, caveat in (pair.a, caveats.AMBIGUOUS_A), (pair.b, caveats.AMBIGUOUS_B):
        if (region := body.solid.doubtful) is not None:
            doubtful = Body(body.part, body.scale, Solid(region, region))
            overlap = Pair(doubtful, pair.other_than(body), pair.tolerances).overlap
            if overlap.length > pair.tolerances.depth:
                return caveat
    return None


def _at_a_vertex(part: Part) -> Extent:
    """Return a depth of 0 at some point of the part's surface."""
    x, y, z = part.pose[:3] @ (*part.mesh.vertices[part.mesh.faces[0, 0]], 1.0)
    return Extent(0.0, (float(x), float(y), float(z)))
