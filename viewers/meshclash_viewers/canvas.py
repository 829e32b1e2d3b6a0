"""Keeps an Open3D scene in step with a list of drawings, and updates only what has changed."""

import itertools
import math
import time
import weakref
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from open3d.visualization import rendering
from PIL import Image

from meshclash.editor import Camera, Drawing, Label, Solid
from meshclash.editor.view.drawing import is_on_top
from meshclash.kernel.arrays import Floats
from meshclash.mesh.mesh import Mesh
from meshclash_viewers import geometry, theme
from meshclash_viewers.batching import Batches
from meshclash_viewers.labels import Rect, arranged
from meshclash_viewers.placement import Anchor, covering, depth_factor

_SKY_LUX = 24_000
_MIN_UPDATES = 200  # this many drawings may reuse an upload in each frame, whatever the budget
_MAX_UNBATCHED = 8_000  # drawings
_MAX_COORDINATE = 1e18  # its square must fit in a float32


@dataclass(eq=False)
class _Upload:
    """The geometries that Open3D holds for a drawing. Another with the same `key` can use them."""

    key: Hashable
    source: "weakref.ref[Any] | None"  # the mesh or the array that they were made from
    names: list[str]
    to_drawing: Floats
    look: object
    visible: bool = True
    depth_factor: float = 1.0
    to_world: Floats = field(default_factory=lambda: np.eye(4))


class Canvas:
    """Draws on a window's scene or on an offscreen one.

    An upload is slow, so one that is not needed is only hidden, for as long as its source lives.

    With a `budget`, `show` uploads for only that many seconds. `complete` is then false, and `show`
    must be called again. Until it is true, the old drawings stay, and only the drawings on top are
    taken from newer lists. The picture therefore has no gaps, and cannot fall ever further behind.
    """

    def __init__(
        self, scene: Any, *, antialias: bool, scaling: float = 1.0, budget: float = math.inf
    ) -> None:
        self.fraction_done = 1.0
        self._scene, self._scaling, self._budget = scene, scaling, budget
        self._converter = ThreadPoolExecutor(1, "meshclash-canvas")
        self._surfaces: weakref.WeakKeyDictionary[Mesh, Future[geometry.Surface]]
        self._surfaces = weakref.WeakKeyDictionary()
        self._backlog: list[Drawing] = []
        self._behind = False  # the backlog was shown in place of the latest list
        self._batches = Batches()
        self._merging: Future[list[Drawing]] | None = None
        self._merged_from: list[Drawing] = []
        self._merged: list[Drawing] = []
        self._shown: dict[Drawing, _Upload] = {}
        self._hidden: dict[Hashable, list[_Upload]] = {}
        self._to_remove: list[str] = []
        self._names = map(str, itertools.count())
        self._camera = Camera()
        self._anchor = Anchor(self._camera)
        _set_up(scene, antialias)

    @property
    def complete(self) -> bool:
        return self.fraction_done == 1 and self._merging is None and not self._behind

    def show(self, camera: Camera, drawings: Iterable[Drawing]) -> bool:
        """Show these drawings and no others. Return whether anything changed."""
        listed = list(drawings)
        if len(listed) > _MAX_UNBATCHED or self._merging:
            listed = self._batched(listed)
        else:  # these are the previous drawings, should the list grow again
            self._merged = self._merged_from = listed
        deadline = time.monotonic() + self._budget
        self._behind = self.fraction_done < 1
        if self._behind:
            listed = [*filter(is_on_top, listed), *self._backlog]
        before, camera_moved = len(self._shown), camera is not self._camera
        self._drop_orphans(deadline)
        added = self._update(dict.fromkeys(listed), deadline)
        self._backlog = [] if self.fraction_done == 1 else [d for d in listed if not is_on_top(d)]
        moved = self._set_camera(camera) if camera_moved else []
        if changed := bool(camera_moved or added or len(self._shown) != before):
            self._place(list(dict.fromkeys((*added, *moved, *self._lay_out_labels(camera)))))
        return changed

    def close(self) -> None:
        """Free the converted meshes. If a tensor is left at exit, Open3D exits with code 1."""
        self._converter.shutdown(cancel_futures=True)
        self._surfaces.clear()

    def _batched(self, drawings: list[Drawing]) -> list[Drawing]:
        """Merge the drawings in the background. Until that is done, the previous ones serve."""
        on_top: list[Drawing] = []
        in_scene: list[Drawing] = []
        for drawing in drawings:
            (on_top if is_on_top(drawing) else in_scene).append(drawing)
        if self._merging and self._merging.done():
            merging, self._merging = self._merging, None
            self._merged = merging.result()
        if self._merging is None and in_scene != self._merged_from:
            self._merged_from = in_scene
            self._merging = self._converter.submit(self._batches.merged, in_scene)
            if math.isinf(self._budget):
                self._merged, self._merging = self._merging.result(), None
        return [*self._merged, *on_top]

    def _update(self, wanted: dict[Drawing, None], deadline: float) -> list[_Upload]:
        """Give each new drawing an upload, hide the old ones, and return the uploads to place."""
        outgoing: dict[Hashable, list[Drawing]] = {}
        for drawing in self._shown.keys() - wanted.keys():
            outgoing.setdefault(self._shown[drawing].key, []).append(drawing)
        added, new = [], []
        missing = [each for each in wanted if each not in self._shown]
        for index, drawing in enumerate(missing):
            if index > _MIN_UPDATES and time.monotonic() > deadline and not is_on_top(drawing):
                continue
            if outgoing.get(key := geometry.key_of(drawing)):
                added.append(self._assign(self._shown.pop(outgoing[key].pop()), drawing))
            elif self._hidden.get(key):
                added.append(self._assign(self._hidden[key].pop(), drawing))
            else:
                new.append(drawing)
        added += self._upload_some(new, deadline)
        self.fraction_done = 1 - (len(missing) - len(added)) / max(len(wanted), 1)
        for drawing in itertools.chain(*outgoing.values()):
            if self.fraction_done == 1 or is_on_top(drawing):
                self._hide(self._shown.pop(drawing))
        return added

    def _upload_some(self, drawings: Sequence[Drawing], deadline: float) -> list[_Upload]:
        """Upload drawings until the deadline. The first, and those on top, are never put off."""
        for mesh in dict.fromkeys(each.mesh for each in drawings if isinstance(each, Solid)):
            if mesh not in self._surfaces:
                self._surfaces[mesh] = self._converter.submit(geometry.surface_of, mesh)
        uploads: list[_Upload] = []
        for index, drawing in enumerate(drawings):
            left = deadline - time.monotonic()
            if left < 0 and index and not is_on_top(drawing):
                continue
            if isinstance(drawing, Solid):
                timeout = max(left, 0) if math.isfinite(left) else None
                if wait([self._surfaces[drawing.mesh]], timeout).not_done:
                    continue
            uploads.append(self._assign(self._upload(drawing), drawing))
        return uploads

    def _upload(self, drawing: Drawing) -> _Upload:
        model = self._model_of(drawing)
        names = [next(self._names) for _ in model.pieces]
        for name, (shape, material) in zip(names, model.pieces):
            self._scene.add_geometry(name, shape, material, False)
        source = None if isinstance(drawing, Label) else weakref.ref(geometry.source_of(drawing))
        key, look = geometry.key_of(drawing), geometry.look_of(drawing)
        return _Upload(key, source, names, model.to_drawing, look)

    def _model_of(self, drawing: Drawing) -> geometry.Model:
        if isinstance(drawing, Solid):
            return geometry.solid_model(drawing, self._surfaces[drawing.mesh].result())
        if isinstance(drawing, Label):
            return geometry.label_model(drawing, self._scaling)
        return geometry.flat_model(drawing, self._scaling)

    def _assign(self, upload: _Upload, drawing: Drawing) -> _Upload:
        """Make an upload stand for a drawing, with that drawing's colour and pose."""
        self._shown[drawing], upload.depth_factor = upload, depth_factor(drawing)
        if isinstance(drawing, Label):
            return upload
        if upload.look != (look := geometry.look_of(drawing)):
            upload.look = look
            if isinstance(drawing, Solid):
                materials = [material for _, material in self._model_of(drawing).pieces]
            else:
                materials = [geometry.flat_material(drawing, self._scaling)]
            for name, material in zip(upload.names, materials):
                self._scene.modify_geometry_material(name, material)
        pose = drawing.pose
        upload.to_world = upload.to_drawing if pose is None else pose @ upload.to_drawing
        return upload

    def _hide(self, upload: _Upload) -> None:
        self._set_visible(upload, False)
        self._hidden.setdefault(upload.key, []).append(upload)

    def _drop_orphans(self, deadline: float) -> None:
        """Free the hidden uploads whose source is gone. Its id may be in another's key by now."""
        for key, uploads in list(self._hidden.items()):
            if not uploads or uploads[0].source is None or uploads[0].source() is None:
                self._to_remove += [name for each in self._hidden.pop(key) for name in each.names]
        while self._to_remove and time.monotonic() < deadline:
            self._scene.remove_geometry(self._to_remove.pop())

    def _set_camera(self, camera: Camera) -> list[_Upload]:
        """Set the camera, and return the uploads that must be placed again for it."""
        kept = self._anchor.serves(camera)
        if not kept:
            self._anchor = Anchor(camera)
        self._camera = camera
        self._anchor.aim(self._scene, camera)
        return [each for each in self._shown.values() if not kept or each.depth_factor != 1]

    def _lay_out_labels(self, camera: Camera) -> list[_Upload]:
        labels = {d: upload for d, upload in self._shown.items() if isinstance(d, Label)}
        rects = []
        for label, upload in labels.items():
            pixel = np.nan_to_num(camera.project(label.position), nan=-1)
            rects.append(Rect(*map(round, (*pixel, *upload.to_drawing.diagonal()[:2]))))
        for upload, rect in zip(labels.values(), arranged(rects, camera.size)):
            upload.to_world = covering(rect, camera) if rect else np.full((4, 4), np.nan)
        return list(labels.values())

    def _place(self, uploads: Sequence[_Upload]) -> None:
        """Hand the uploads' matrices to Open3D. A matrix with a NaN hides its upload."""
        to_world = np.reshape([each.to_world for each in uploads], (-1, 4, 4))
        factors = np.array([each.depth_factor for each in uploads])
        matrices = self._anchor.native(to_world, factors, self._camera)
        drawable = np.abs(matrices).max(axis=(1, 2)) < _MAX_COORDINATE
        for upload, matrix, visible in zip(uploads, matrices, drawable.tolist()):
            self._set_visible(upload, visible)
            for name in upload.names if visible else ():
                self._scene.set_geometry_transform(name, matrix)

    def _set_visible(self, upload: _Upload, visible: bool) -> None:
        if upload.visible != visible:
            upload.visible = visible
            for name in upload.names:
                # The outer scene's method would take time in proportion to the scene's size.
                self._scene.scene.show_geometry(name, visible)


def render(camera: Camera, drawings: Iterable[Drawing]) -> Image.Image:
    """Render a picture of the camera's size, without a window."""
    renderer = rendering.OffscreenRenderer(*camera.size)
    with closing(Canvas(renderer.scene, antialias=True)) as canvas:
        canvas.show(camera, drawings)
    return Image.fromarray(np.array(renderer.render_to_image()))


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
