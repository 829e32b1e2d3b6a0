"""Painting one panel of a picture: shaded parts, with a fault marked on them or behind them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from meshclash import Mesh, Part
from meshclash.builtin._arrays import Floats
from meshclash.builtin.reports.html.camera import PANEL_SIZE, GBuffer, View

Pixels = NDArray[np.float32]

BACKGROUND = (243, 245, 248)
OUTLINE = (40, 48, 62)
_RED = (226, 28, 40)
_PALE_RED = (240, 130, 136)
_BACK = (150, 124, 214)
_PART_COLORS = ((198, 213, 232), (250, 196, 96))
# A mark counts as visible if it is at most this many view radii behind the surface.
_DEPTH_BIAS = 0.03
# Below this mean number of pixels per face, a wireframe would only darken the surface.
_MIN_WIREFRAME_PIXELS = 100
_FEW_MARKS = 20  # Fewer marks than this get larger dots.
_MANY_MARKS = 150  # This many faces or more are not outlined.
_MIN_MARK_PIXELS = 7  # A mark of fewer pixels than this is drawn as a dot.


class Marks(NamedTuple):
    """The faces, edges and points of a fault, in world space."""

    triangles: Floats
    edges: Floats
    points: Floats


def paint(
    view: View, parts: Sequence[Part], marks: Marks, surroundings: Sequence[Part] = ()
) -> Image.Image:
    pixels = np.full((PANEL_SIZE, PANEL_SIZE, 3), BACKGROUND, np.float32)
    if surroundings:
        faint = view.render(*surroundings)
        _blend(pixels, _shaded(faint, _PART_COLORS[0]), 0.25 * (faint.face >= 0))
    buffers = [view.render(part) for part in parts]
    depth = np.min([buffer.depth for buffer in buffers], axis=0)
    covered = np.zeros((PANEL_SIZE, PANEL_SIZE), bool)
    for buffer, color in zip(buffers, _PART_COLORS):
        # Where two parts lie behind each other, the further one shows through.
        opacity = np.where(covered, np.where(buffer.depth <= depth, 0.6, 0.4), 1)
        _blend(
            pixels,
            _outlined(buffer, color, wireframe=len(parts) == 1),
            opacity * (buffer.face >= 0),
        )
        covered |= buffer.face >= 0
    if len(marks.triangles):
        soup = Mesh(
            marks.triangles.reshape(-1, 3), np.arange(marks.triangles.size // 3).reshape(-1, 3)
        )
        buffer = view.render(Part("marks", soup))
        opacity = np.where(buffer.depth <= depth + _DEPTH_BIAS / 10, 0.7, 0.25) * (buffer.face >= 0)
        red = buffer.light[..., None] * np.array(_RED, np.float32)
        _blend(pixels, red, opacity * (0.35 if len(marks.edges) else 1))
    image = Image.fromarray(pixels.astype(np.uint8))
    _draw_marks(ImageDraw.Draw(image), view, marks, depth)
    return image


def _blend(pixels: Pixels, over: Pixels, opacity: NDArray[Any]) -> None:
    pixels += (over - pixels) * opacity.astype(np.float32)[..., None]


def _shaded(buffer: GBuffer, color: tuple[int, int, int]) -> Pixels:
    sides = np.array([_BACK, color], np.float32)
    return sides.take(buffer.front.view(np.uint8), axis=0) * buffer.light[..., None]


def _outlined(buffer: GBuffer, color: tuple[int, int, int], *, wireframe: bool) -> Pixels:
    """Shade a part with dark silhouettes. `wireframe` adds the edges unless they are too dense."""
    light, seen = buffer.light.copy(), buffer.face[buffer.face >= 0]
    borders = _changes(buffer.face, 0)
    if wireframe and len(seen) > _MIN_WIREFRAME_PIXELS * np.count_nonzero(np.bincount(seen)):
        light[borders] *= 0.8
    light[borders & _changes(np.minimum(buffer.depth, 1e30), 2 * _DEPTH_BIAS)] *= 0.55
    return _shaded(buffer._replace(light=light), color)


def _changes(values: NDArray[Any], step: float) -> NDArray[np.bool_]:
    """Mark the pixels that differ by more than `step` from the one above or to the left."""
    changed = np.zeros(values.shape, bool)
    changed[1:] = abs(np.diff(values, axis=0)) > step
    changed[:, 1:] |= abs(np.diff(values, axis=1)) > step
    return changed


def _draw_marks(pen: ImageDraw.ImageDraw, view: View, marks: Marks, depth: Floats) -> None:
    """Draw the fault's edges, or if it has none the outlines of its faces, and then its points."""
    lines, width = (marks.edges, 4) if len(marks.edges) else (marks.triangles[:, [0, 1, 2, 0]], 2)
    for shapes in (view.project(lines), view.project(marks.points[:, None])):
        low, high = shapes[..., :2].min(axis=1), shapes[..., :2].max(axis=1)
        in_view = ((high >= 0) & (low < PANEL_SIZE)).all(axis=1)
        tiny = (high - low).max(axis=1) < _MIN_MARK_PIXELS
        dot = 7 if in_view.sum() < _FEW_MARKS else 2
        middles = shapes.mean(axis=1)
        columns, rows = np.clip(middles[:, :2], 0, PANEL_SIZE - 1).astype(int).T
        seen = middles[:, 2] <= depth[rows, columns] + _DEPTH_BIAS
        # The outlines of many faces would hide their colour and the part.
        outlined = ~tiny & bool(len(marks.edges) or in_view.sum() < _MANY_MARKS)
        for chosen, color in ((in_view & ~seen, _PALE_RED), (in_view & seen, _RED)):
            for line in shapes[chosen & outlined, :, :2].reshape(-1, 2 * shapes.shape[1]).tolist():
                pen.line(line, color, width)
            for x, y in middles[chosen & tiny, :2].tolist():
                pen.ellipse((x - dot, y - dot, x + dot, y + dot), color)
