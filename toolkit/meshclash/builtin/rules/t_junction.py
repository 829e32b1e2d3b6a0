"""The rule `t-junction`."""

from collections.abc import Iterator

import numpy as np

from meshclash.builtin._arrays import Bools, Floats
from meshclash.builtin.rules._boxes import box_overlaps
from meshclash.builtin.rules._faults import Integers, measured
from meshclash.builtin.rules._tessellation import skip_if_tessellated
from meshclash.builtin.rules._triangles import dots, lengths, normalised
from meshclash.builtin.rules._wording import how_many
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

TOLERANCE = Option(
    "tolerance",
    1e-6,
    "How far off the edge a vertex may be, as a share of the diagonal.",
    maximum=1,
)

_MAX_CANDIDATES = 20_000_000  # pairs of an edge and a vertex; it bounds a quadratic worst case


class TJunction:
    name = "t-junction"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "mesh"
    enabled_by_default = False
    summary = "Vertices that lie on an open edge without being part of it."
    help = (
        "One side of the seam is split at the vertex and the other is not. The two are rasterised "
        "differently, so pixels of the background sparkle through, and the seam opens when the "
        "mesh is deformed. Vertices are counted."
    )
    remedy = (
        "Run `meshclash fix`, or in Blender split the long edge with Edge > Subdivide and merge "
        "the new vertex with the old one."
    )
    options = (TOLERANCE,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        surface = context.surface
        edges = surface.open_edges  # half-edges: number h belongs to face h // 3
        if not len(edges):
            return
        ends = surface.endpoints(edges)
        boundary_vertices = np.unique(ends)
        tolerance = context.option(TOLERANCE) * surface.diagonal
        found, tried = [], 0
        boxes = surface.vertices[boundary_vertices, None] + [[-tolerance], [tolerance]]
        for edge, near in box_overlaps(np.sort(surface.vertices[ends], axis=1), boxes):
            vertex = boundary_vertices[near]
            own = (surface.faces[edges[edge] // 3] == vertex[:, None]).any(axis=1)
            edge, vertex = edge[~own], vertex[~own]
            on = _lies_on(surface.vertices[ends[edge]], surface.vertices[vertex], tolerance)
            found.append((edge[on], vertex[on]))
            if (tried := tried + len(near)) > _MAX_CANDIDATES:
                break
        edge, vertex = (np.concatenate(column) for column in zip(*found))
        if faults := measured(context, np.arange(len(edge)), edge, surface.vertices[ends[edge]]):
            skip_if_tessellated(context)
            split, vertices = _in_order(edge[faults.items]), _in_order(vertex[faults.items])
            lie = how_many(len(vertices), "vertex lies", "vertices lie")
            length = context.format_length(faults.size)
            yield context.finding(
                f"{lie} in the middle of another face's open edge, up to {length} long",
                count=len(vertices),
                size=faults.size,
                complete=tried <= _MAX_CANDIDATES,
                faces=surface.face_index[edges[split] // 3],
                edges=surface.vertices[ends[split]],
                points=surface.vertices[vertices],
            )
        elif tried > _MAX_CANDIDATES:
            raise Skipped("the mesh has too many long open edges to search")


def _in_order(values: Integers) -> Integers:
    """Drop the repeats, and keep the order."""
    return values[np.sort(np.unique(values, return_index=True)[1])]


def _lies_on(segments: Floats, points: Floats, tolerance: float) -> Bools:
    """Return whether each point is within `tolerance` of its segment, and clear of both ends."""
    span, offset = segments[:, 1] - segments[:, 0], points - segments[:, 0]
    direction = normalised(span)
    along = dots(offset, direction)
    distance = lengths(offset - along[:, None] * direction)
    from_ends = np.minimum(along, lengths(span) - along)
    return (distance <= tolerance) & (from_ends > 2 * tolerance)
