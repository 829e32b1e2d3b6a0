"""The tool `select`."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.tools._clicking import selection_by
from meshclash.editor import (
    Camera,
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
            camera = context.camera
            edges = _frustum_edges(camera, np.sort(self._corners, axis=0))
            outline = polyline(camera.eye + edges * camera.distance, closed=True)
            yield Lines(outline, Colors.WHITE, width=1.5, on_top=True)


def _select(context: ToolContext, rectangle: Floats, extend: bool) -> Iterator[Command]:
    scene, camera = context.scene, context.camera
    inside = {p.name: _faces_within(p, camera, rectangle) for p in scene if p.visible}
    faces = {name: chosen for name, chosen in inside.items() if len(chosen)}
    if faces and not context.settings["through"]:
        faces = _faces_seen(scene, camera, rectangle, faces)
    parts = pluralize(len(faces), "part")
    if context.settings["select"] == "faces":
        yield Select(faces=faces, extend=extend)
        yield SetStatus(f"Selected {pluralize(sum(map(len, faces.values())), 'face')} of {parts}")
    else:
        yield Select(list(faces), extend=extend)
        yield SetStatus(f"Selected {parts}")


def _frustum_edges(camera: Camera, rectangle: Floats) -> Floats:
    """Return the directions through a rectangle's corners, clockwise on the screen."""
    (left, top), (right, bottom) = rectangle + np.array([[-0.5], [0.5]])
    return camera.direction([left, right, right, left], [top, top, bottom, bottom])


def _faces_within(part: mc.Part, camera: Camera, rectangle: Floats) -> Ints:
    """Return the faces that intersect the frustum from the eye through the rectangle.

    A face spans a pyramid from the eye too. The two are disjoint exactly if a side plane of one of
    them separates them.
    """
    edges = _frustum_edges(camera, rectangle)
    inward = np.vstack([np.cross(edges, np.roll(edges, -1, axis=0)), camera.forward])
    vertices = transformed(part.pose, part.mesh.vertices) - camera.eye
    outside = np.asarray((vertices @ inward.T < 0)[part.mesh.faces].all(axis=1))
    near = np.flatnonzero(~outside.any(axis=1))
    corners = vertices[part.mesh.faces[near]]
    side_normals = np.cross(corners, np.roll(corners, -1, axis=1))
    side_normals *= np.sign((side_normals[:, 0] * corners[:, 2]).sum(axis=1))[:, None, None]
    separated = np.asarray((side_normals @ edges.T < 0).all(axis=2))
    return np.asarray(near[~separated.any(axis=1)])


def _faces_seen(
    scene: mc.Scene, camera: Camera, rectangle: Floats, within: dict[str, Ints]
) -> dict[str, Ints]:
    """Return the visible faces. One ray goes through each pixel, and one to each face's centre.

    The rays to the centres find the faces that are smaller than a pixel.
    """
    low, high = rectangle
    step = max(1.0, math.sqrt(np.prod(high - low) / _MAX_RAYS))
    x, y = np.meshgrid(*(np.arange(a, b + 0.5, step) for a, b in zip(low, high)))
    directions = [camera.direction(x.ravel(), y.ravel())]
    for name, faces in within.items():
        part = scene[name]
        centres = transformed(part.pose, part.mesh.vertices[part.mesh.faces[faces]].mean(axis=1))
        pixels = camera.project(centres)
        directions.append(centres[((pixels >= low) & (pixels <= high)).all(axis=1)] - camera.eye)
    hits = scene.raycast(camera.eye, np.concatenate(directions))
    seen = np.unique(np.column_stack([hits.part_index, hits.face])[hits.hit], axis=0)
    indices, starts = np.unique(seen[:, 0], return_index=True)
    parts = scene.parts
    return {parts[i].name: faces for i, faces in zip(indices, np.split(seen[:, 1], starts[1:]))}
