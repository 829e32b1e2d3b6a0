"""Choosing the view direction and the zoom for a picture of a fault."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meshclash import Part
from meshclash.builtin._arrays import Floats
from meshclash.builtin.reports.html.camera import View, axes_towards, corners
from meshclash.builtin.reports.html.painting import Marks
from meshclash.editor import Plane, transformed

_MAX_CLOSE_UP = 0.35  # This is a fraction of the whole view's radius.
# A cut shows at most this many depths or gaps to each side, so that their thickness can be seen.
_OVERLAP_ZOOM = 250
_GAP_ZOOM = 25


def _view_directions(up: Floats) -> Floats:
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
    with_y_up = np.stack(eyes, axis=-1).reshape(-1, 3)
    return np.roll(with_y_up, up.argmax() - 1, axis=1)


def best_axes(parts: Sequence[Part], marks: Marks, focus: Floats, up: Floats) -> Floats:
    """Return the view axes that hide the focus least and show its faces most directly."""
    eyes = _view_directions(up)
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
    return axes_towards(eyes[np.argmax(scores)], up)


def whole_view(parts: Sequence[Part], axes: Floats) -> View:
    projected = np.concatenate([_used_vertices(part) for part in parts]) @ axes.T
    low, high = projected.min(axis=0), projected.max(axis=0)
    return View((low + high) / 2 @ axes, axes, 0.55 * float((high - low)[:2].max()) or 1.0)


def close_up(whole: View, parts: Sequence[Part], marks: Marks, focus: Floats) -> View:
    """Return a view of the cluster of marks at the focus, such as one hole, with a margin."""
    few_faces = 6 * whole.radius / np.sqrt(len(parts[0].mesh.faces))
    radius = max(1.4 * _cluster_radius(marks, focus), min(few_faces, _smallest_diagonal(parts)))
    return replace(whole, centre=focus, radius=float(min(radius, _MAX_CLOSE_UP * whole.radius)))


def cutting_normal(whole: View, parts: Sequence[Part], focus: Floats) -> Floats:
    """Return the normal of a cut through the focus that shows an overlap's or a gap's thickness.

    The thickness runs along the normals of the nearest faces, so the plane should contain those.
    It lies across one of the parts' own axes, as in a drawing, and faces the eye.
    """
    candidates = _own_axes(parts)
    facing = candidates @ whole.axes[2]
    scores = 0.1 * abs(facing)
    for part in parts:
        inverse = np.linalg.inv(part.pose)
        nearest = part.mesh.closest_point(transformed(inverse, focus))
        normal = part.mesh.face_normals[nearest.face] @ inverse[:3, :3]
        scores -= abs(candidates @ normal) / (np.linalg.norm(normal) or 1)
    best = scores.argmax()
    return np.asarray(candidates[best] * np.copysign(1, facing[best]))


def cut_view(plane: Plane, parts: Sequence[Part], overlap: Floats, size: float, up: Floats) -> View:
    """Return a view straight at a cut, around the overlap or gap of `size` at the plane's point.

    `overlap` holds the segments around the cross-section of the overlap. One of the parts' own
    axes is upright.
    """
    own_axes = _own_axes(parts)
    in_plane = own_axes[abs(own_axes @ plane.normal) < 1e-6]
    candidates = np.concatenate([in_plane, -in_plane]) if len(in_plane) else plane.axes
    axes = axes_towards(plane.normal, candidates[np.argmax(candidates @ up)])
    if not len(overlap):
        radius = min(_GAP_ZOOM * size, max(_smallest_diagonal(parts), 2 * size))
        return View(plane.point, axes, radius, cut=True)
    reach = min(_cluster_radius(Marks(edges=overlap), plane.point), _OVERLAP_ZOOM * size)
    offsets = (overlap - plane.point) @ axes[:2].T
    near = (offsets.min(axis=1) <= reach).all(axis=1) & (offsets.max(axis=1) >= -reach).all(axis=1)
    ends = np.clip(offsets[near].reshape(-1, 2), -reach, reach)
    low, high = ends.min(axis=0, initial=0), ends.max(axis=0, initial=0)
    radius = max(0.8 * float((high - low).max()), min(2 * size, 0.6 * _smallest_diagonal(parts)))
    return View(plane.point + (low + high) / 2 @ axes[:2], axes, radius, cut=True)


def _cluster_radius(marks: Marks, focus: Floats) -> float:
    """Return how far the marks reach from the focus before there is a wide gap between them."""
    distances = [np.linalg.norm(each - focus, axis=-1) for each in (marks.triangles, marks.edges)]
    nearest = np.concatenate([each.min(axis=1) for each in distances])
    furthest = np.concatenate([each.max(axis=1) for each in distances])
    order = np.argsort(nearest)
    radii = np.maximum.accumulate(furthest[order])
    ends_cluster = np.append(nearest[order], np.inf)[1:] > 1.5 * radii
    return float(radii[ends_cluster][0]) if len(radii) else 0.0


def _own_axes(parts: Sequence[Part]) -> Floats:
    """Return the unit x, y and z axes of each part, in the world."""
    axes = np.concatenate([part.pose[:3, :3].T for part in parts])
    return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))


def _smallest_diagonal(parts: Sequence[Part]) -> float:
    return min(float(np.linalg.norm(np.ptp(corners(part), axis=0))) for part in parts) or np.inf


def _used_vertices(part: Part) -> Floats:
    used = np.zeros(len(part.mesh.vertices), bool)
    used[part.mesh.faces] = True
    return transformed(part.pose, part.mesh.vertices[used])
