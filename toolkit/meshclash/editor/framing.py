"""Where to put the camera: when a scene opens, and for a clash or a finding."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor.review.issues import Issue, parts_of
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import box_edges
from meshclash.editor.view.viewport import standard_view
from meshclash.finding import Finding
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed

if TYPE_CHECKING:
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

# glTF specifies y up, and most programs that write OBJ and COLLADA use it too. CAD has z up.
_Y_UP = (".glb", ".gltf", ".obj", ".dae")
_MAX_FRAMED_FACES, _MAX_FRAMED_PARTS = 200_000, 500  # above these, boxes are framed instead
# The smallest region to show around an issue, relative to the size of its smaller part.
_AROUND_FINDING = 0.15
_AROUND_CLASH = {"enclosed": 2.0, "duplicate": 1.0, "near": 0.8}


def initial_view(scene: Scene, like: Camera, up: str | None = None) -> Camera:
    """Return a corner view of the whole scene, with the size and the projection of `like`.

    `up` is "x", "y" or "z". By default it is the scene's, or else the usual one of the file's
    format.
    """
    if (up := up or scene.up) is None:
        source = next((part.source for part in scene if part.source), None)
        up = "y" if source and source.path.suffix.lower() in _Y_UP else "z"
    camera = standard_view(Camera(up=np.eye(3)["xyz".index(up)], size=like.size, ortho=like.ortho))
    return camera.framing(extent_of(part for part in scene if part.visible))


def extent_of(parts: Iterable[Part]) -> Floats:
    """Return (n, 3) points to frame: the parts' vertices, or their boxes' corners if too many."""
    listed = [part for part in parts if len(part.mesh.faces)]
    if len(listed) > _MAX_FRAMED_PARTS:
        from meshclash.scene.index import world_boxes  # imported here, since it loads Numba

        return _finite_points([box_edges(world_boxes(listed))])
    if sum(len(part.mesh.faces) for part in listed) > _MAX_FRAMED_FACES:
        return _finite_points(transformed(p.pose, box_edges(p.mesh.bounds)) for p in listed)
    return _finite_points(transformed(p.pose, p.mesh.vertices[p.mesh.faces]) for p in listed)


def view_of(issue: Issue, scene: Scene, camera: Camera) -> Camera:
    """Return a view of a clash or a finding, with enough around it to show where it is."""
    clouds = [extent_of([scene[name]]) for name in parts_of(issue)] or [extent_of(scene)]
    whole, points = camera.framing(_finite_points(clouds), margin=1.4), _issue_points(issue, scene)
    sizes = [np.linalg.norm(np.ptp(cloud, axis=0)) for cloud in clouds if len(cloud)]
    if not sizes or not len(points):
        return whole
    low, high = points.min(axis=0), points.max(axis=0)
    share = _AROUND_FINDING if isinstance(issue, Finding) else _AROUND_CLASH.get(issue.kind, 0.45)
    around = min(sizes) * share
    padding = np.maximum(around - (high - low), 0) / 2
    near = camera.framing(box_edges([low - padding, high + padding]), margin=1.6)
    return near if near.distance < whole.distance else whole


def _finite_points(clouds: Iterable[ArrayLike]) -> Floats:
    points = np.concatenate([np.empty((0, 3)), *(np.reshape(cloud, (-1, 3)) for cloud in clouds)])
    return np.asarray(points[np.isfinite(points).all(axis=1)])


def _issue_points(issue: Issue, scene: Scene) -> Floats:
    clouds: list[ArrayLike]
    if isinstance(issue, Finding):
        clouds = [issue.edges, issue.points, issue.point or ()]
        if issue.part is not None:
            part = scene[issue.part]
            corners = part.mesh.vertices[part.mesh.faces[list(issue.faces)]]
            clouds.append(transformed(part.pose, corners))
    else:
        clouds = [issue.contacts.segments, getattr(issue, "point", ())]
    return _finite_points(clouds)
