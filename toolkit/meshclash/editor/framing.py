"""Where to put the camera: when a scene opens, and for a clash or a finding."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor.camera import Camera
from meshclash.editor.drawing import box_edges, transformed
from meshclash.editor.issues import Issue, is_finding, parts_of
from meshclash.editor.stage import standard_view
from meshclash.kernel.arrays import Floats

if TYPE_CHECKING:
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

# glTF says so, and most programs that write the other two agree. CAD has z up.
_Y_UP = (".glb", ".gltf", ".obj", ".dae")
_MOST_FRAMED = 200_000  # faces
_SURROUNDINGS = 0.45  # of the smaller part


def opening_view(scene: Scene, size: tuple[int, int], up: str | None = None) -> Camera:
    """A corner view of the whole scene. `up` is "x", "y" or "z"; by default the format's."""
    if up is None:
        source = next((part.source for part in scene if part.source), None)
        up = "y" if source and source.path.suffix.lower() in _Y_UP else "z"
    camera = standard_view(Camera(up=np.eye(3)["xyz".index(up)], size=size))
    return camera.framing(extent_of(part for part in scene if part.visible))


def extent_of(parts: Iterable[Part]) -> Floats:
    """(n, 3) points to frame: the parts' corners, or with very many, those of their boxes."""
    listed = [part for part in parts if len(part.mesh.faces)]
    few = sum(len(part.mesh.faces) for part in listed) <= _MOST_FRAMED
    clouds = [
        transformed(p.pose, p.mesh.vertices[p.mesh.faces] if few else box_edges(p.mesh.bounds))
        for p in listed
    ]
    return np.concatenate([np.empty((0, 3)), *(cloud.reshape(-1, 3) for cloud in clouds)])


def view_of(issue: Issue, scene: Scene, camera: Camera) -> Camera:
    """A view of the place of a clash or finding, with enough around it to tell where it is."""
    clouds = [extent_of([scene[name]]) for name in parts_of(issue)] or [extent_of(scene)]
    sized = [(float(np.linalg.norm(np.ptp(c, axis=0))), c) for c in clouds if len(c)]
    if not sized:
        return camera
    size, smaller = min(sized, key=lambda pair: pair[0])
    points = _places(issue, scene)
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        return camera.framing(smaller)
    low, high = points.min(axis=0), points.max(axis=0)
    padding = np.maximum(size * _SURROUNDINGS - (high - low), 0) / 2
    return camera.framing(box_edges([low - padding, high + padding]), margin=1.7)


def _places(issue: Issue, scene: Scene) -> Floats:
    places: list[ArrayLike]
    if is_finding(issue):
        places = [issue.edges, issue.points, issue.point or ()]
        if issue.part is not None:
            part = scene[issue.part]
            corners = part.mesh.vertices[part.mesh.faces[list(issue.faces)]]
            places.append(transformed(part.pose, corners))
    else:
        places = [issue.contacts.segments, getattr(issue, "point", ())]
    return np.concatenate([np.reshape(place, (-1, 3)) for place in places])
