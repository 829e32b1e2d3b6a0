"""Plain data that says what to draw. Overlays, tools and demos return it, and a viewer shows it.

A viewer uploads an array once and recognises it by identity. To move a drawing cheaply, return the
same float64 array with another `pose`. Never change an array that you have returned.

With `in_pixels`, a position is (x, y, 0) in the view, and the drawing is on top and has no pose.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from meshclash.editor.view.camera import Camera, perpendicular, unit
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_length, as_pose, as_stack
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed as transformed  # `editor` exports it

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh
    from meshclash.scene.part import Part

Color = tuple[float, float, float]


class Colors:
    """The editor's palette, as sRGB from 0 to 1. All of them read well on its background."""

    RED: Color = (0.98, 0.3, 0.3)
    ORANGE: Color = (1.0, 0.6, 0.22)
    YELLOW: Color = (1.0, 0.87, 0.25)
    GREEN: Color = (0.36, 0.82, 0.47)
    CYAN: Color = (0.3, 0.84, 0.9)
    BLUE: Color = (0.32, 0.58, 1.0)
    VIOLET: Color = (0.74, 0.52, 1.0)
    WHITE: Color = (0.93, 0.94, 0.96)
    GREY: Color = (0.56, 0.6, 0.66)
    BLACK: Color = (0.07, 0.08, 0.1)


@dataclass(frozen=True, eq=False)
class _Primitives:
    positions: Floats
    color: Color = Colors.WHITE
    _: KW_ONLY
    pose: Floats | None = None
    on_top: bool = False  # drawn in front of everything else

    _item: ClassVar[tuple[int, ...]]

    def __post_init__(self) -> None:
        positions = as_stack(self.positions, f"{type(self).__name__}.positions", self._item)
        if positions.ndim != len(self._item) + 1:
            positions = positions.reshape(-1, *self._item)
        for name in vars(self).keys() & {"size", "width", "opacity"}:
            vars(self)[name] = as_length(vars(self)[name], name)
        vars(self).update(positions=positions, color=_color(self.color), pose=_pose(self.pose))


@dataclass(frozen=True, eq=False, kw_only=True)
class Points(_Primitives):
    """Dots at (n, 3) positions, `size` pixels wide."""

    size: float = 9.0
    in_pixels: bool = False
    _item = (3,)


@dataclass(frozen=True, eq=False, kw_only=True)
class Lines(_Primitives):
    """Segments, (n, 2, 3), `width` pixels wide. One that lies on a surface is drawn over it."""

    width: float = 2.0
    in_pixels: bool = False
    _item = (2, 3)


@dataclass(frozen=True, eq=False, kw_only=True)
class Triangles(_Primitives):
    """Faces, (n, 3, 3), in a flat colour. One that lies on a surface is drawn over it."""

    opacity: float = 1.0
    in_pixels: bool = False
    _item = (3, 3)


@dataclass(frozen=True, eq=False)
class Label:
    """Text beside a point, always on top and always the same size."""

    position: Floats
    text: str
    color: Color = Colors.WHITE
    _: KW_ONLY
    in_pixels: bool = False

    def __post_init__(self) -> None:
        position = as_stack(self.position, "Label.position", (3,)).reshape(3)
        vars(self).update(position=position, text=str(self.text), color=_color(self.color))


@dataclass(frozen=True, eq=False)
class Solid:
    """A lit mesh, with its own colours and textures unless it is given a `color`."""

    mesh: Mesh
    color: Color | None = None
    _: KW_ONLY
    pose: Floats | None = None
    opacity: float = 1.0

    def __post_init__(self) -> None:
        from meshclash.mesh.mesh import Mesh  # imported here, since it loads Numba

        if not isinstance(self.mesh, Mesh):
            raise ArgumentError(f"Solid.mesh must be a Mesh, not {type(self.mesh).__name__}")
        color = None if self.color is None else _color(self.color)
        vars(self).update(
            opacity=as_length(self.opacity, "opacity"), color=color, pose=_pose(self.pose)
        )

    @classmethod
    def _of_part(cls, part: Part, color: Color | None, opacity: float) -> Solid:
        """Skip the checks, which would hold the window for a moment on thousands of parts."""
        solid = cls.__new__(cls)
        vars(solid).update(mesh=part.mesh, color=color, pose=part.pose, opacity=opacity)
        return solid


Drawing = Points | Lines | Triangles | Label | Solid

# A box's edges are the twelve pairs of corners that differ on one axis. A corner is 0 (the minimum)
# or 1 (the maximum) on each axis.
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_BOX_EDGES = _CORNERS[[(a, a | bit) for bit in (1, 2, 4) for a in range(8) if not a & bit]]


def is_on_top(drawing: Drawing) -> bool:
    """Return whether a drawing is shown in front of the scene, rather than in it."""
    if isinstance(drawing, Points | Lines | Triangles):
        return drawing.on_top or drawing.in_pixels
    return isinstance(drawing, Label)


def placed(drawings: Iterable[Drawing], camera: Camera) -> list[Drawing]:
    """Convert the drawings that are `in_pixels` to world coordinates, as a camera sees them."""
    result = []
    for each in drawings:
        if isinstance(each, Label) and each.in_pixels:
            each = Label(transformed(camera.pixel_pose, each.position), each.text, each.color)
        elif isinstance(each, Points | Lines | Triangles) and each.in_pixels:
            each = replace(each, pose=camera.pixel_pose, on_top=True, in_pixels=False)
        result.append(each)
    return result


def box_edges(bounds: ArrayLike) -> Floats:
    """Return the (12 n, 2, 3) edges of one box, (2, 3), or of a stack of boxes."""
    boxes = as_stack(bounds, "bounds", (2, 3)).reshape(-1, 2, 3)
    return np.ascontiguousarray(boxes[:, _BOX_EDGES, range(3)].reshape(-1, 2, 3))


def polyline(points: ArrayLike, *, closed: bool = False) -> Floats:
    """Return the segments that join (n, 3) points in order."""
    path = as_stack(points, "points", (3,))
    segments = np.stack([path, np.roll(path, -1, axis=0)], axis=1)
    return segments if closed else segments[:-1]


def circle(center: ArrayLike, normal: ArrayLike, radius: float) -> Floats:
    """Return the segments of a circle in the plane perpendicular to `normal`."""
    axis = unit(normal)
    across = perpendicular(axis)
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)[:, None]
    offsets = np.cos(angles) * across + np.sin(angles) * np.cross(axis, across)
    return polyline(np.asarray(center, float) + radius * offsets, closed=True)


def arrow(tail: ArrayLike, tip: ArrayLike, *, head: float = 0.16) -> Floats:
    """Return the segments of an arrow, whose head is the fraction `head` of its length."""
    start, end = np.asarray(tail, float), np.asarray(tip, float)
    shaft = end - start
    if not shaft.any():
        return np.empty((0, 2, 3))
    across = perpendicular(shaft) * np.linalg.norm(shaft)
    other = np.cross(unit(shaft), across)
    barbs = end + head * (0.35 * np.array([across, other, -across, -other]) - shaft)
    return np.array([(point, end) for point in (start, *barbs)])


def _color(value: Color) -> Color:
    if len(value) != 3 or not all(0 <= channel <= 1 for channel in value):
        raise ArgumentError(f"color must be red, green and blue from 0 to 1, not {value!r}")
    return float(value[0]), float(value[1]), float(value[2])


def _pose(value: ArrayLike | None) -> Floats | None:
    """Check only the shape: a singular pose flattens a drawing, and a NaN hides it."""
    return None if value is None else as_pose(np.asarray(value, float), "pose", accept="any")
