"""Where Open3D's camera and geometries go, so that they show a `Camera`'s view in float32.

Open3D is given coordinates relative to an anchor near the camera's target, in units of about the
camera's distance. Models of any size and position then look the same.

Open3D always tests depth. So a drawing is moved along the lines of sight, where it covers the same
pixels: a little nearer, to win against the surface that it lies on, or much nearer, to be in front
of everything. Its depth factor says how much: in perspective, its distance is multiplied by that.
"""

import math
from typing import Any

import numpy as np
from open3d.visualization import rendering

from meshclash.editor import Camera, Drawing, Label, Lines, Points, Solid, Triangles
from meshclash.editor.view.camera import ORTHO_REACH, perpendicular
from meshclash.editor.view.drawing import is_on_top
from meshclash.kernel.arrays import Floats
from meshclash_viewers.labels import Rect

_ON_SURFACE = {Solid: 1.0, Triangles: 0.9999, Lines: 0.9993, Points: 0.997}
_SEE_THROUGH = 1.0002  # such a solid gives way to an opaque one on its surface, like an overlap
_ON_TOP = {Triangles: 0.05, Lines: 0.025, Points: 0.012, Label: 0.002}
_NEAR, _FAR = 0.001, 1000.0  # in units of the camera's distance, as are the next two
# An orthographic view has a slab of this depth before all that it sees, for the drawings on top.
# Each is flattened by the factor, and put at a depth that is in proportion to its depth factor.
_SLAB, _FLATTENING = 4.0, 0.002
_SLAB_PER_FACTOR = _SLAB / (1.2 * max(_ON_TOP.values()))
# The anchor is reset when the target moves by this many camera distances, or when the distance
# changes by this factor.
_MAX_DRIFT = 4.0
_SUN_LUX = 36_000


def depth_factor(drawing: Drawing) -> float:
    if isinstance(drawing, Solid) and drawing.opacity < 1:
        return _SEE_THROUGH
    return (_ON_TOP if is_on_top(drawing) else _ON_SURFACE)[type(drawing)]


def covering(rect: Rect, camera: Camera) -> Floats:
    """Return the matrix that puts the unit square over `rect`'s pixels, at the target's depth."""
    to_pixels = np.diag([rect.width, -rect.height, -rect.height, 1.0])
    to_pixels[:2, 3] = rect.x - 0.5, rect.y + rect.height - 0.5
    return np.asarray(camera.pixel_pose @ to_pixels)


class Anchor:
    """The frame of Open3D's coordinates. It is set by one camera, and serves those near it."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        side = perpendicular(camera.up)
        # This rotates the camera's up to y, where Open3D's sky is.
        self._upright = np.array([side, camera.up, np.cross(side, camera.up)])

    def serves(self, camera: Camera) -> bool:
        own = self._camera
        return (
            math.dist(camera.target, own.target) <= _MAX_DRIFT * camera.distance
            and 1 / _MAX_DRIFT < camera.distance / own.distance < _MAX_DRIFT
            and np.array_equal(camera.up, own.up)
        )

    def aim(self, scene: Any, camera: Camera) -> None:
        """Set the camera and the light of an Open3D scene."""
        distance = camera.distance / self._camera.distance
        right, up, forward = camera.axes @ self._upright.T
        eye = self._upright @ (camera.eye - self._camera.target) / self._camera.distance
        native, (width, height) = scene.camera, camera.size
        if camera.ortho:
            x, y = (
                np.array(camera.size) * camera.pixel_size(camera.target) / self._camera.distance / 2
            )
            eye = eye - forward * distance * (ORTHO_REACH + _SLAB + 1)
            far = distance * (2 * ORTHO_REACH + _SLAB + 1)
            native.set_projection(
                rendering.Camera.Projection.Ortho, -x, x, -y, y, distance / 2, far
            )
        else:
            depths, vertical = (
                (_NEAR * distance, _FAR * distance),
                rendering.Camera.FovType.Vertical,
            )
            native.set_projection(camera.field_of_view, width / height, *depths, vertical)
        native.look_at(eye + forward * distance * (ORTHO_REACH if camera.ortho else 1), eye, up)
        sun = 0.85 * forward - 0.35 * up + 0.4 * right  # from over the left shoulder
        scene.scene.set_sun_light(sun, (1, 1, 1), _SUN_LUX)

    def native(self, to_world: Floats, factors: Floats, camera: Camera) -> Floats:
        """Convert (n, 4, 4) matrices to Open3D's frame, and apply their depth factors."""
        result = to_world.copy()
        matrices = result[:, :3]
        matrices[..., 3] -= camera.eye
        if camera.ortho:
            _shift_in_depth(matrices, factors, camera)
        else:
            matrices *= factors[:, None, None]
        matrices[..., 3] += camera.eye - self._camera.target
        matrices[:] = self._upright @ matrices / self._camera.distance
        return result


def _shift_in_depth(matrices: Floats, factors: Floats, camera: Camera) -> None:
    """Apply depth factors to eye-relative (n, 3, 4) matrices, for an orthographic camera."""
    on_top = factors <= max(_ON_TOP.values())
    changes = (camera.forward @ matrices) * np.where(on_top, _FLATTENING - 1, 0)[:, None]
    in_slab = factors * _SLAB_PER_FACTOR - (ORTHO_REACH + _SLAB)
    changes[:, 3] += np.where(on_top, in_slab, factors - 1) * camera.distance
    matrices += camera.forward[:, None] * changes[:, None]
