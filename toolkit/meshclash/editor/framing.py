"""Where to put the camera: when a scene opens, and for a clash or a finding."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor.review.issues import Issue, is_finding, parts_of
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import box_edges
from meshclash.editor.view.viewport import standard_view
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed

if TYPE_CHECKING:
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

# glTF says so, and most programs that write the other two agree. CAD has z up.
_Y_UP = (".glb", ".gltf", ".obj", ".dae")
_MOST_FRAMED = 200_000  # faces
# The least to show, relative to the smaller part.
_AROUND_FINDING = 0.15
_AROUND_CLASH = {"enclosed": 2.0, "duplicate": 1.0, "near": 0.8}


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
    return _finite(clouds)


def view_of(issue: Issue, scene: Scene, camera: Camera) -> Camera:
    """A view of the place of a clash or finding, with enough around it to tell where it is."""
    clouds = [extent_of([scene[name]]) for name in parts_of(issue)] or [extent_of(scene)]
    whole, points = camera.framing(_finite(clouds), margin=1.4), _places(issue, scene)
    sizes = [np.linalg.norm(np.ptp(cloud, axis=0)) for cloud in clouds if len(cloud)]
    if not sizes or not len(points):
        return whole
    low, high = points.min(axis=0), points.max(axis=0)
    share = _AROUND_FINDING if is_finding(issue) else _AROUND_CLASH.get(issue.kind, 0.45)
    around = min(sizes) * share
    padding = np.maximum(around - (high - low), 0) / 2
    near = camera.framing(box_edges([low - padding, high + padding]), margin=1.6)
    return near if near.distance < whole.distance else whole


def _finite(clouds: Iterable[ArrayLike]) -> Floats:
    points = np.concatenate([np.empty((0, 3)), *(np.reshape(cloud, (-1, 3)) for cloud in clouds)])
    return np.asarray(points[np.isfinite(points).all(axis=1)])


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
    return _finite(places)
