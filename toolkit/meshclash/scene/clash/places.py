"""Find where two parts meet: the middle of a contact, and each separate overlap.

For two solids, overlaps are the connected pieces of their boolean intersection. A sheet has no
volume, so there they are the connected curves in which the surfaces cross. The depth search then
runs on the parts themselves, from seeds in one piece at a time.
"""

import math
from collections.abc import Iterator

import numpy as np

from meshclash.kernel.arrays import Floats, Indices, Ints
from meshclash.kernel.transforms import transformed
from meshclash.mesh.measures import measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.patches import sample
from meshclash.mesh.topology import connected_groups
from meshclash.mesh.welding import weld_within
from meshclash.scene.clash.overlap import overlap_mesh
from meshclash.scene.clash.pair import Extent, Pair, Seeds
from meshclash.scene.clash.tolerances import scales_of
from meshclash.scene.index import world_boxes
from meshclash.scene.part import Part

# In each piece, this many points are ranked by their distance from its surface, and the best few
# start an ascent. Both numbers are heuristics.
_SAMPLES, _STARTS = 24, 3
# An ascent starts with steps of this share of its overlap's size, so that it stays in that overlap.
_STEP_PER_SIZE = 1 / 16
# Shrinking moves both sides of a gap, each by up to three times the distance (`overlap.py`).
_MAX_GAP = 6.0


def middle_of_contact(a: Part, b: Part) -> Floats | None:
    """Return the point of `a` nearest to the middle of the parts' shared box, if it is on `b` too.

    A search for one common point mostly finds a corner of the area in which two parts touch.
    """
    boxes = world_boxes([a, b])
    point = _nearest_on(a, (boxes[:, 0].max(axis=0) + boxes[:, 1].min(axis=0)) / 2)
    noise = sum(scale.noise for scale in scales_of([a, b]))
    return point if math.dist(point, _nearest_on(b, point)) <= noise else None


def _nearest_on(part: Part, point: Floats) -> Floats:
    own = transformed(np.linalg.inv(part.pose), point)
    return transformed(part.pose, part.mesh.closest_point(own).point)


def separate_overlaps(pair: Pair, deepest: Extent) -> list[Extent]:
    """Return `deepest`, and then every other overlap that exceeds the tolerance, deepest first."""
    has_sheet = pair.a.solid.is_sheet or pair.b.solid.is_sheet
    others = _along_curves(pair) if has_sheet else _in_pieces(pair, deepest)
    radius_per_depth = 1.0 if has_sheet else 0.5
    found = [deepest]
    for other in sorted(others, reverse=True):
        if other.length > pair.tolerances.depth and _is_clear(other, found, radius_per_depth):
            found.append(other._replace(length=min(other.length, deepest.length)))
    return found


def _in_pieces(pair: Pair, deepest: Extent) -> Iterator[Extent]:
    """Measure each piece of the intersection but the one that holds the deepest point."""
    origin = np.array(deepest.point)
    shrink = min(pair.tolerances.default, deepest.length / 4)
    overlap = overlap_mesh(pair.a.part, pair.b.part, origin, shrink)
    if not overlap._topology.component.any() or not (piece := _pieces(overlap, shrink)).any():
        return
    points, normals, _ = sample(overlap._vertices, overlap._faces, piece, _SAMPLES)
    # Each point is moved halfway across its piece.
    inner = points - shrink / 2 * normals
    width = np.nan_to_num(overlap.raycast(inner, -normals).t, posinf=0)
    middles = inner - width[..., None] / 2 * normals
    best = np.argsort(-overlap.closest_point(middles).distance, axis=1, kind="stable")[:, :_STARTS]
    pieces = measure(overlap._vertices, overlap._faces, piece)
    max_steps = _STEP_PER_SIZE * pieces.diagonal
    # The wall of a cavity within the overlap is a piece too, with a negative volume.
    is_other = pieces.volume > 0
    is_other[piece[overlap.closest_point(np.zeros(3)).face]] = False
    for row in np.flatnonzero(is_other):
        starts = origin + middles[row, best[row]]
        yield pair.depth_near(Seeds(starts=starts, max_step=float(max_steps[row])))


def _pieces(overlap: Mesh, shrink: float) -> Indices:
    """Number each face's piece. Components that lie against each other are one piece.

    They come from a part whose shells abut, with a gap from rounding and from the shrinking.
    """
    component, normals = overlap._topology.component, overlap.face_normals
    origins = overlap.vertices[overlap.faces].mean(axis=1) + shrink / 8 * normals
    hits = overlap.raycast(origins, normals, t_max=_MAX_GAP * shrink)
    own = np.arange(len(component))
    first_face = np.unique(component, return_index=True)[1][component]
    neighbours = np.column_stack([first_face, np.where(hits.hit, hits.face, own)])
    return connected_groups(neighbours.astype(np.int32))


def _along_curves(pair: Pair) -> Iterator[Extent]:
    contacts = pair.find_contacts()
    if contacts:
        for rows in _rows_by_group(_curve_of(contacts.segments, pair.tolerances.default)):
            size = float(np.ptp(contacts.segments[rows], axis=(0, 1)).max())
            pairs, points = contacts.pairs[rows], contacts.points[rows]
            yield pair.depth_near(Seeds(pairs, points, max_step=_STEP_PER_SIZE * size))


def _curve_of(segments: Floats, tolerance: float) -> Indices:
    """Number the groups of (k, 2, 3) segments whose ends meet within the tolerance."""
    first_end = weld_within(segments.reshape(-1, 3).copy(), tolerance)
    return connected_groups((first_end // 2).reshape(-1, 2))


def _rows_by_group(group: Indices) -> list[Ints]:
    return np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])


def _is_clear(ball: Extent, found: list[Extent], radius_per_depth: float) -> bool:
    """Return whether a ball is clear of those found. Balls that meet are in the same overlap."""
    return all(
        math.dist(ball.point, other.point) > radius_per_depth * (ball.length + other.length)
        for other in found
    )
