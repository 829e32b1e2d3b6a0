"""The tool `select`."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.tools._clicking import selection_by
from meshclash.editor import (
    Choice,
    Colors,
    Command,
    Drawing,
    Lines,
    PointerEvent,
    Select,
    SetStatus,
    Switch,
    Tool,
    ToolContext,
    box_edges,
    polyline,
    transformed,
)
from meshclash.plugins import pluralize

_MAX_RAYS = 250_000  # a larger rectangle is sampled with fewer rays than pixels


class BoxSelect(Tool):
    name = "select"
    key = "b"
    help = "Drag a rectangle over parts or faces. Shift adds to the selection. Middle drag orbits."
    controls = (
        Choice("select", ("parts", "faces"), "What the rectangle selects."),
        Switch("through", help="Also select what is hidden behind other faces."),
    )

    def __init__(self) -> None:
        self._corners: list[tuple[float, float]] = []

    def handle(self, context: ToolContext) -> Iterator[Command]:
        event = context.event
        if not isinstance(event, PointerEvent):
            return
        if event.action == "press":
            self._corners = [(event.x, event.y)]
            yield SetStatus("")
        elif event.action == "drag":
            self._corners[1:] = [(event.x, event.y)]
        elif event.action == "release":
            corners, self._corners = self._corners, []
            if len(corners) == 2:
                yield from _select(context, np.sort(corners, axis=0), event.shift or event.ctrl)
        elif event.action == "click":
            hit = context.pick()
            if hit and context.settings["select"] == "faces":
                yield Select(faces={hit.part: [hit.face]}, extend=event.shift or event.ctrl)
            else:
                yield from selection_by(event, hit)

    def draw(self, context: ToolContext) -> Iterator[Drawing]:
        if len(self._corners) == 2:
            outline = polyline(_corners_of(np.sort(self._corners, axis=0)) * (1, 1, 0), closed=True)
            yield Lines(outline, Colors.WHITE, width=1.5, in_pixels=True)


def _select(context: ToolContext, rectangle: Floats, extend: bool) -> Iterator[Command]:
    inside = {p.name: _faces_within(p, context, rectangle) for p in _near(context, rectangle)}
    faces = {name: chosen for name, chosen in inside.items() if len(chosen)}
    if faces and not context.settings["through"]:
        faces = _faces_seen(context, rectangle, faces)
    parts = pluralize(len(faces), "part")
    if context.settings["select"] == "faces":
        yield Select(faces=faces, extend=extend)
        yield SetStatus(f"Selected {pluralize(sum(map(len, faces.values())), 'face')} of {parts}")
    else:
        yield Select(list(faces), extend=extend)
        yield SetStatus(f"Selected {parts}")


def _corners_of(rectangle: Floats) -> Floats:
    """Return a rectangle's corners as homogeneous pixels, clockwise on the screen."""
    (left, top), (right, bottom) = rectangle + np.array([[-0.5], [0.5]])
    return np.array([(left, top, 1), (right, top, 1), (right, bottom, 1), (left, bottom, 1)])


def _frustum_sides(rectangle: Floats) -> Floats:
    """Return the inward normals of the frustum through a rectangle, in homogeneous pixels."""
    edges = _corners_of(rectangle)
    return np.vstack([np.cross(edges, np.roll(edges, -1, axis=0)), (0, 0, 1)])


def _near(context: ToolContext, rectangle: Floats) -> list[mc.Part]:
    """Return the visible parts whose boxes are not wholly outside a side of the frustum."""
    parts = [part for part in context.scene if part.visible and len(part.mesh.faces)]
    corners = box_edges(np.reshape([part.bounds for part in parts], (-1, 2, 3))).reshape(-1, 24, 3)
    outside = context.camera.homogeneous(corners) @ _frustum_sides(rectangle).T < 0
    return [part for part, corners in zip(parts, outside) if not corners.all(axis=0).any()]


def _faces_within(part: mc.Part, context: ToolContext, rectangle: Floats) -> Ints:
    """Return the faces that intersect the frustum from the eye through the rectangle.

    A face spans a pyramid from the eye too. The two are disjoint exactly if a side plane of one of
    them separates them. Homogeneous pixels make this hold for an orthographic camera too. Faces
    that the section removes are left out.
    """
    edges, world = _corners_of(rectangle), transformed(part.pose, part.mesh.vertices)
    vertices = context.camera.homogeneous(world)
    beyond = vertices @ _frustum_sides(rectangle).T < 0
    if context.section:
        beyond = np.column_stack([beyond, context.section.heights(world) >= 0])
    outside = np.asarray(beyond[part.mesh.faces].all(axis=1))
    near = np.flatnonzero(~outside.any(axis=1))
    corners = vertices[part.mesh.faces[near]]
    side_normals = np.cross(corners, np.roll(corners, -1, axis=1))
    side_normals *= np.sign((side_normals[:, 0] * corners[:, 2]).sum(axis=1))[:, None, None]
    separated = np.asarray((side_normals @ edges.T < 0).all(axis=2))
    return np.asarray(near[~separated.any(axis=1)])


def _faces_seen(
    context: ToolContext, rectangle: Floats, within: dict[str, Ints]
) -> dict[str, Ints]:
    """Return the visible faces. One ray goes through each pixel, and one to each face's centre.

    The rays to the centres find the faces that are smaller than a pixel.
    """
    scene, camera, (low, high) = context.scene, context.camera, rectangle
    step = max(1.0, math.sqrt(np.prod(high - low) / _MAX_RAYS))
    x, y = np.meshgrid(*(np.arange(a, b + 0.5, step) for a, b in zip(low, high)))
    samples = [np.column_stack([x.ravel(), y.ravel()])]
    for name, faces in within.items():
        part = scene[name]
        centres = transformed(part.pose, part.mesh.vertices[part.mesh.faces[faces]].mean(axis=1))
        pixels = camera.project(centres)
        samples.append(pixels[((pixels >= low) & (pixels <= high)).all(axis=1)])
    pixels = np.concatenate(samples).T
    origins, directions = camera.origin(*pixels), camera.direction(*pixels)
    near, far = np.zeros(len(origins)), np.full(len(origins), np.inf)
    if context.section:
        near, far = context.section.clip_rays(origins, directions)
    hits = scene.raycast(origins + near[:, None] * directions, directions, t_max=far - near)
    seen = np.unique(np.column_stack([hits.part_index, hits.face])[hits.hit], axis=0)
    indices, starts = np.unique(seen[:, 0], return_index=True)
    parts = scene.parts
    return {parts[i].name: faces for i, faces in zip(indices, np.split(seen[:, 1], starts[1:]))}
