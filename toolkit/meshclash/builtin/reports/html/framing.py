"""Where to look at a fault from, and how closely."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meshclash import Part
from meshclash.builtin._arrays import Floats
from meshclash.builtin.reports.html.painting import Marks
from meshclash.builtin.reports.html.view import View, axes_towards, corners
from meshclash.editor import transformed

_WIDEST_CLOSE_UP = 0.35  # of the whole view


def _eyes() -> Floats:
    """Directions all round, none along an axis, where boxes look flat. The usual one is first."""
    heights, turns = np.meshgrid(np.radians([25, 60, -25, -60]), np.radians(range(30, 390, 45)))
    turns += 0.1
    eyes = np.cos(heights) * np.sin(turns), np.sin(heights), np.cos(heights) * np.cos(turns)
    return np.stack(eyes, axis=-1).reshape(-1, 3)


def best_axes(parts: Sequence[Part], marks: Marks, focus: Floats) -> Floats:
    """Those from which the focus, if there is one, is least hidden and its faces are widest."""
    eyes = _eyes()
    scores = 0.1 * eyes @ eyes[0]
    sides = np.ptp(np.concatenate([corners(part) for part in parts]), axis=0)
    if areas := np.linalg.norm(faces := np.roll(sides, 1) * np.roll(sides, 2)):
        scores += 0.5 * abs(eyes) @ faces / areas  # a plate is not seen edge on
    for point in focus:
        for part in parts:
            inverse = np.linalg.inv(part.pose)
            origins = transformed(inverse, point + 1e-3 * np.linalg.norm(sides) * eyes)
            hits = part.mesh.raycast(origins, eyes @ inverse[:3, :3].T)
            scores -= 2 * hits.hit
        for a, b, c in marks.triangles[:1]:
            if area := np.linalg.norm(normal := np.cross(b - a, c - a)):
                scores += np.minimum(abs(eyes @ normal) / area, 0.85)
    return axes_towards(eyes[np.argmax(scores)])


def whole_view(parts: Sequence[Part], axes: Floats) -> View:
    placed = np.concatenate([_used_vertices(part) for part in parts]) @ axes.T
    low, high = placed.min(axis=0), placed.max(axis=0)
    return View((low + high) / 2 @ axes, axes, 0.55 * float((high - low)[:2].max()) or 1.0)


def close_up(whole: View, parts: Sequence[Part], marks: Marks, focus: Floats) -> View:
    """It holds the run of marks at the focus, such as one hole, and a few faces round them."""
    spans = [np.linalg.norm(each - focus, axis=-1) for each in (marks.triangles, marks.edges)]
    nearest = np.concatenate([span.min(axis=1) for span in spans])
    furthest = np.concatenate([span.max(axis=1) for span in spans])
    order = np.argsort(nearest)
    reaches = np.maximum.accumulate(furthest[order])
    ends_run = np.append(nearest[order], np.inf)[1:] > 1.5 * reaches
    reach = reaches[ends_run][0] if len(reaches) else 0
    few_faces = 6 * whole.radius / np.sqrt(len(parts[0].mesh.faces))
    smallest = min(np.linalg.norm(np.ptp(corners(part), axis=0)) for part in parts) or np.inf
    radius = min(max(1.4 * reach, min(few_faces, smallest)), _WIDEST_CLOSE_UP * whole.radius)
    return replace(whole, centre=focus, radius=float(radius))


def _used_vertices(part: Part) -> Floats:
    used = np.zeros(len(part.mesh.vertices), bool)
    used[part.mesh.faces] = True
    return transformed(part.pose, part.mesh.vertices[used])
