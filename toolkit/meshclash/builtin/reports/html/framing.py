"""Choosing the view direction and the zoom for a picture of a fault."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meshclash import Part
from meshclash.builtin._arrays import Floats
from meshclash.builtin.reports.html.camera import View, axes_towards, corners
from meshclash.builtin.reports.html.painting import Marks
from meshclash.editor import transformed

_MAX_CLOSE_UP = 0.35  # This is a fraction of the whole view's radius.


def _view_directions() -> Floats:
    """Return candidate directions towards the eye. The first is the default.

    None lies along an axis, because a box would then look flat.
    """
    elevations, azimuths = np.meshgrid(
        np.radians([25, 60, -25, -60]), np.radians(range(30, 390, 45))
    )
    azimuths += 0.1
    eyes = (
        np.cos(elevations) * np.sin(azimuths),
        np.sin(elevations),
        np.cos(elevations) * np.cos(azimuths),
    )
    return np.stack(eyes, axis=-1).reshape(-1, 3)


def best_axes(parts: Sequence[Part], marks: Marks, focus: Floats) -> Floats:
    """Return the view axes that hide the focus least and show its faces most directly."""
    eyes = _view_directions()
    scores = 0.1 * eyes @ eyes[0]
    extents = np.ptp(np.concatenate([corners(part) for part in parts]), axis=0)
    if areas := np.linalg.norm(faces := np.roll(extents, 1) * np.roll(extents, 2)):
        scores += 0.5 * abs(eyes) @ faces / areas  # Avoid seeing a flat part edge-on.
    for point in focus:
        for part in parts:
            inverse = np.linalg.inv(part.pose)
            origins = transformed(inverse, point + 1e-3 * np.linalg.norm(extents) * eyes)
            hits = part.mesh.raycast(origins, eyes @ inverse[:3, :3].T)
            scores -= 2 * hits.hit
        for a, b, c in marks.triangles[:1]:
            if area := np.linalg.norm(normal := np.cross(b - a, c - a)):
                scores += np.minimum(abs(eyes @ normal) / area, 0.85)
    return axes_towards(eyes[np.argmax(scores)])


def whole_view(parts: Sequence[Part], axes: Floats) -> View:
    projected = np.concatenate([_used_vertices(part) for part in parts]) @ axes.T
    low, high = projected.min(axis=0), projected.max(axis=0)
    return View((low + high) / 2 @ axes, axes, 0.55 * float((high - low)[:2].max()) or 1.0)


def close_up(whole: View, parts: Sequence[Part], marks: Marks, focus: Floats) -> View:
    """Return a view of the cluster of marks at the focus, such as one hole, with a margin."""
    distances = [np.linalg.norm(each - focus, axis=-1) for each in (marks.triangles, marks.edges)]
    nearest = np.concatenate([each.min(axis=1) for each in distances])
    furthest = np.concatenate([each.max(axis=1) for each in distances])
    order = np.argsort(nearest)
    radii = np.maximum.accumulate(furthest[order])
    ends_cluster = np.append(nearest[order], np.inf)[1:] > 1.5 * radii
    cluster_radius = radii[ends_cluster][0] if len(radii) else 0
    few_faces = 6 * whole.radius / np.sqrt(len(parts[0].mesh.faces))
    smallest = min(np.linalg.norm(np.ptp(corners(part), axis=0)) for part in parts) or np.inf
    radius = min(max(1.4 * cluster_radius, min(few_faces, smallest)), _MAX_CLOSE_UP * whole.radius)
    return replace(whole, centre=focus, radius=float(radius))


def _used_vertices(part: Part) -> Floats:
    used = np.zeros(len(part.mesh.vertices), bool)
    used[part.mesh.faces] = True
    return transformed(part.pose, part.mesh.vertices[used])
