"""The overlay `hulls`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

import meshclash as mc
from meshclash import editor
from meshclash.builtin._arrays import Floats
from meshclash.editor import (
    Colors,
    Drawing,
    Label,
    Lines,
    Overlay,
    OverlayContext,
    Points,
    Solid,
    arrow,
)

_FLAT_DEGREES = 0.5  # an edge that bends less only splits a facet of the hull into triangles


class Hulls(Overlay):
    name = "hulls"
    help = "Convex hulls. Select two parts for GJK's closest points, or the penetration vector."

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        parts = [part for part in context.subjects if len(part.mesh.faces)]
        for part in parts:
            hull, edges = context.cached(part.mesh, partial(_hull_and_edges, part.mesh))
            yield Solid(hull, Colors.CYAN, pose=part.pose, opacity=0.16)
            yield Lines(edges, Colors.CYAN, pose=part.pose, width=1.0)
        if len(parts) == 2:
            yield from _separation(context, *parts)


def _hull_and_edges(mesh: mc.Mesh) -> tuple[mc.Mesh, Floats]:
    hull = mc.Mesh(mesh.convex_hull.vertices, mesh.convex_hull.faces)
    return hull, editor.crease_edges(hull, _FLAT_DEGREES)


def _separation(context: OverlayContext, a: mc.Part, b: mc.Part) -> Iterator[Drawing]:
    found = mc.gjk.distance(a.mesh.convex_hull, b.mesh.convex_hull, a.pose, b.pose)
    ends = np.array([found.point_a, found.point_b])
    if found.depth > 0:
        color = Colors.RED
        text = f"move {b.name} {context.length(found.depth)} to separate the hulls"
        yield Lines(arrow(found.point_b, found.point_a), color, width=3.0, on_top=True)
    else:
        color, text = Colors.YELLOW, f"the hulls are {context.length(found.distance)} apart"
        yield Lines(ends, color, width=3.0, on_top=True)
    yield Points(ends, color, on_top=True)
    yield Label(ends.mean(axis=0), text, color)
