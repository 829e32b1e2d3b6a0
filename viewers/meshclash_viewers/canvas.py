"""Keeps an Open3D scene in step with a list of drawings, and updates only what has changed."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from open3d.visualization import rendering
from PIL import Image

from meshclash.editor import Camera, Drawing, Label, Lines, Points, Solid, Triangles
from meshclash.editor.view.camera import perpendicular
from meshclash.kernel.arrays import Floats
from meshclash.mesh.mesh import Mesh
from meshclash_viewers import geometry, theme
from meshclash_viewers.labels import Rect, arranged

# Open3D always tests depth. A drawing that is scaled towards the eye covers the same pixels but is
# nearer. These factors bring it a little nearer, to win against the surface that it lies on, or
# much nearer, to be in front of everything.
_ON_SURFACE = {Solid: 1.0, Triangles: 0.9999, Lines: 0.9993, Points: 0.997}
_ON_TOP = {Triangles: 0.05, Lines: 0.025, Points: 0.012}
_LABEL_DEPTH = 0.002  # this, _NEAR and _FAR are in units of the camera's distance
_NEAR, _FAR = 0.001, 1000.0
_SUN_LUX, _SKY_LUX = 36_000, 24_000
# The anchor is reset when the target moves by this many camera distances, or when the distance
# changes by this factor.
_MAX_DRIFT = 4.0


@dataclass
class _Shown:
    drawing: Drawing  # holding it keeps the ids in its key from being reused
    names: list[str]
    to_drawing: Floats


class Canvas:
    """Draws on a window's scene or on an offscreen one.

    Open3D works in float32. So it is given coordinates relative to an anchor near the camera's
    target, in units of about the camera's distance. Models of any size and position then look the
    same.

    A mesh that takes longer than `timeout` seconds to convert is left out. `complete` is then
    false, and `show` must be called again.
    """

    def __init__(
        self, scene: Any, *, antialias: bool, scaling: float = 1.0, timeout: float | None = None
    ) -> None:
        self.complete = True
        self._scene, self._scaling, self._timeout = scene, scaling, timeout
        self._converter = ThreadPoolExecutor(1, "meshclash-canvas")
        self._shown: dict[tuple[object, int], _Shown] = {}
        self._surfaces: WeakKeyDictionary[Mesh, Future[geometry.Surface]] = WeakKeyDictionary()
        self._names = map(str, itertools.count())
        self._camera: Camera | None = None
        self._anchor = Camera()
        self._upright = np.eye(3)  # rotates the camera's up to y, where Open3D's sky is
        _set_up(scene, antialias)

    def show(self, camera: Camera, drawings: Iterable[Drawing]) -> bool:
        """Show these drawings and no others. Return whether anything changed."""
        drawings = self._ready(list(drawings))
        camera_moved, anchored = camera is not self._camera, False
        if camera_moved:
            anchored = self._set_camera(camera)
        previous, self._shown = self._shown, {}
        repeats: Counter[object] = Counter()
        changed = camera_moved
        for drawing in drawings:
            style = geometry.style_of(drawing)
            repeats[style] += 1
            old = previous.pop((style, repeats[style]), None)
            shown = self._shown[style, repeats[style]] = old or self._add(drawing)
            stale = anchored if isinstance(drawing, Solid) else camera_moved
            if stale or old is None or not _same_transform(old.drawing, drawing):
                shown.drawing, changed = drawing, True
                if not isinstance(drawing, Label):
                    self._set_transform(shown, _from_eye(drawing, shown.to_drawing, camera), camera)
        if changed or previous:
            self._place_labels(camera)
        for gone in previous.values():
            for name in gone.names:
                self._scene.remove_geometry(name)
        return changed or bool(previous)

    def close(self) -> None:
        self._converter.shutdown(cancel_futures=True)

    def _ready(self, drawings: list[Drawing]) -> list[Drawing]:
        """Start to convert any new meshes, and return the drawings that are ready to show."""
        surfaces = self._surfaces
        meshes = dict.fromkeys(each.mesh for each in drawings if isinstance(each, Solid))
        for mesh in meshes:
            if mesh not in surfaces:
                surfaces[mesh] = self._converter.submit(geometry.surface_of, mesh)
        late = wait([surfaces[mesh] for mesh in meshes], self._timeout).not_done
        self.complete = not late
        return [
            d for d in drawings if not (late and isinstance(d, Solid) and surfaces[d.mesh] in late)
        ]

    def _set_camera(self, camera: Camera) -> bool:
        """Set the camera and the light. Return whether the anchor had to move."""
        ratio = camera.distance / self._anchor.distance
        strayed = math.dist(camera.target, self._anchor.target) > _MAX_DRIFT * camera.distance
        up_changed = not np.array_equal(camera.up, self._anchor.up)
        moved = (
            self._camera is None or strayed or up_changed or not 1 / _MAX_DRIFT < ratio < _MAX_DRIFT
        )
        if moved:
            self._anchor, ratio = camera, 1.0
            side = perpendicular(camera.up)
            self._upright = np.array([side, camera.up, np.cross(side, camera.up)])
        self._camera = camera
        right, up, forward = camera.axes @ self._upright.T
        eye = self._upright @ (camera.eye - self._anchor.target) / self._anchor.distance
        native, (width, height) = self._scene.camera, camera.size
        vertical = rendering.Camera.FovType.Vertical
        native.set_projection(
            camera.field_of_view, width / height, _NEAR * ratio, _FAR * ratio, vertical
        )
        native.look_at(eye + forward * ratio, eye, up)
        sun = 0.85 * forward - 0.35 * up + 0.4 * right  # from over the left shoulder
        self._scene.scene.set_sun_light(sun, (1, 1, 1), _SUN_LUX)
        return moved

    def _add(self, drawing: Drawing) -> _Shown:
        if isinstance(drawing, Solid):
            model = geometry.solid_model(drawing, self._surfaces[drawing.mesh].result())
        elif isinstance(drawing, Label):
            model = geometry.label_model(drawing, self._scaling)
        else:
            model = geometry.flat_model(drawing, self._scaling)
        names = [next(self._names) for _ in model.pieces]
        for name, (shape, material) in zip(names, model.pieces):
            self._scene.add_geometry(name, shape, material, False)
        return _Shown(drawing, names, model.to_drawing)

    def _place_labels(self, camera: Camera) -> None:
        labels, rects = [], []
        for shown in self._shown.values():
            if isinstance(shown.drawing, Label):
                pixel = np.nan_to_num(camera.project(shown.drawing.position), nan=-1)
                labels.append(shown)
                rects.append(Rect(*map(round, (*pixel, *shown.to_drawing.diagonal()[:2]))))
        for shown, rect in zip(labels, arranged(rects, camera.size)):
            self._set_transform(
                shown, _facing(rect, camera) if rect else np.full((4, 4), np.nan), camera
            )

    def _set_transform(self, shown: _Shown, matrix: Floats, camera: Camera) -> None:
        """Position a drawing by its matrix to eye-relative world space. A NaN hides it."""
        matrix[:3, 3] += camera.eye - self._anchor.target
        matrix[:3] = self._upright @ matrix[:3] / self._anchor.distance
        drawable = bool(np.abs(matrix).max() < 1e18)
        for name in shown.names:
            self._scene.show_geometry(name, drawable)
            if drawable:
                self._scene.set_geometry_transform(name, matrix)


def render(camera: Camera, drawings: Iterable[Drawing]) -> Image.Image:
    """Render a picture of the camera's size, without a window."""
    renderer = rendering.OffscreenRenderer(*camera.size)
    with closing(Canvas(renderer.scene, antialias=True)) as canvas:
        canvas.show(camera, drawings)
    return Image.fromarray(np.array(renderer.render_to_image()))


def _from_eye(
    drawing: Solid | Triangles | Lines | Points, to_drawing: Floats, camera: Camera
) -> Floats:
    """Return a drawing's matrix to eye-relative world space, with its depth bias applied."""
    matrix = to_drawing.copy() if drawing.pose is None else drawing.pose @ to_drawing
    matrix[:3, 3] -= camera.eye
    on_top = not isinstance(drawing, Solid) and drawing.on_top
    matrix[:3] *= (_ON_TOP if on_top else _ON_SURFACE)[type(drawing)]
    return matrix


def _facing(rect: Rect, camera: Camera) -> Floats:
    """Return the matrix that puts the unit square over `rect`'s pixels, just before the eye."""
    pixel = camera.pixel_size(camera.target) * _LABEL_DEPTH
    corner = camera.direction(rect.x - 0.5, rect.y + rect.height - 0.5)
    matrix = np.eye(4)
    matrix[:3, :3] = camera.axes.T * (rect.width, rect.height, -rect.height) * pixel
    matrix[:3, 3] = corner * _LABEL_DEPTH * camera.distance
    return matrix


def _same_transform(a: Drawing, b: Drawing) -> bool:
    if isinstance(a, Label) or isinstance(b, Label):
        return isinstance(a, Label) and isinstance(b, Label) and bool(all(a.position == b.position))
    same_bias = getattr(a, "on_top", False) == getattr(b, "on_top", False)
    return same_bias and (a.pose is b.pose or np.array_equal(a.pose, b.pose))  # type: ignore[arg-type]


def _set_up(scene: Any, antialias: bool) -> None:
    view = scene.view
    # With no tone mapping, a flat colour comes out as it was given, and text stays sharp.
    view.set_post_processing(False)
    view.set_shadowing(False)
    view.set_antialiasing(antialias)
    view.set_ambient_occlusion(False)
    view.set_sample_count(4 if antialias else 1)
    scene.scene.enable_sun_light(True)
    scene.scene.set_indirect_light_intensity(_SKY_LUX)
    scene.set_background(theme.as_unlit(theme.BACKGROUND))
