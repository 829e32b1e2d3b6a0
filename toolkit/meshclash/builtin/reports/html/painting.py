"""Painting one panel of a picture: shaded parts, with a fault marked on them or behind them.

Only the fault is red. Layers are composited by Pillow in 8 bits, which is far quicker than floats.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from meshclash import Mesh, Part
from meshclash.builtin._arrays import Floats
from meshclash.builtin.reports.html.camera import PANEL_SIZE, Bytes, GBuffer, View
from meshclash.editor import CrossSection

Color = tuple[int, int, int]

_BACKGROUND = (243, 245, 248)
_OUTLINE = (40, 48, 62)
_RED = (226, 28, 40)
_PALE_RED = (240, 130, 136)
_PART_COLORS = ((198, 213, 232), (250, 206, 110))
_CAP_COLORS = ((150, 176, 212), (244, 196, 88))
# A mark counts as visible if it is at most this many view radii behind the surface.
_DEPTH_BIAS = 0.03
_FEW_MARKS = 20  # Fewer marks than this get larger dots.
_MANY_MARKS = 150  # This many faces or more are not outlined.
_MIN_MARK_PIXELS = 5  # A mark of fewer pixels than this is drawn as a dot.
_MIN_FRAME_PIXELS = 10


class Marks(NamedTuple):
    """The faces, edges and points of a fault, in world space."""

    triangles: Floats = np.empty((0, 3, 3))
    edges: Floats = np.empty((0, 2, 3))
    points: Floats = np.empty((0, 3))


def paint(
    view: View, parts: Sequence[Part], marks: Marks, surroundings: Sequence[Part] = ()
) -> Image.Image:
    image = Image.new("RGB", (PANEL_SIZE, PANEL_SIZE), _BACKGROUND)
    if surroundings:
        _blend(image, view.sketch(*surroundings).light, _PART_COLORS[0], 0.25)
    first, *others = buffers = [view.render(part) for part in parts]
    _blend(image, _outlined(first, wireframe=not others), _PART_COLORS[0])
    for second in others:
        # Where two parts lie behind each other, the further one shows through.
        opacity = np.where(first.light, np.where(second.depth <= first.depth, 0.6, 0.3), 1)
        _blend(image, _outlined(second, wireframe=False), _PART_COLORS[1], opacity)
    depth = np.minimum.reduce([buffer.depth for buffer in buffers])
    if len(marks.triangles):
        vertices = marks.triangles.reshape(-1, 3)
        soup = view.render(Part("marks", Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))))
        _blend(image, soup.light, _RED, np.where(soup.depth <= depth + _DEPTH_BIAS / 2, 0.7, 0.25))
    _draw_marks(ImageDraw.Draw(image), view, marks, depth)
    return image


def paint_cut(
    view: View, parts: Sequence[Part], caps: Sequence[CrossSection], overlap: CrossSection
) -> Image.Image:
    """Paint the cut faces of two parts with their overlap, or else with a ring around their gap."""
    image = Image.new("RGB", (PANEL_SIZE, PANEL_SIZE), _BACKGROUND)
    for part, color in zip(parts, _PART_COLORS):
        _blend(image, view.sketch(part).light, color, 0.25)
    pen = ImageDraw.Draw(image)
    for cap, color in zip(caps, _CAP_COLORS):
        for triangle in _in_pixels(view, cap.triangles):
            pen.polygon(triangle, color)
    for segment in _in_pixels(view, np.concatenate([cap.outline for cap in caps])):
        pen.line(segment, _OUTLINE)
    for triangle in _in_pixels(view, overlap.triangles):
        pen.polygon(triangle, _RED)
    # The outline keeps an overlap visible that is thinner than a pixel.
    for segment in _in_pixels(view, overlap.outline):
        pen.line(segment, _RED, 3)
    if not len(overlap.outline):
        low, high = PANEL_SIZE / 2 - 16, PANEL_SIZE / 2 + 16
        pen.ellipse((low, low, high, high), None, _RED, 4)
    return image


def draw_frame(image: Image.Image, view: View, detail: View) -> None:
    """Outline the region that a close-up or a cut shows."""
    centre = view.project(detail.centre)[:2]
    offsets = view.project(detail.frame)[:, :2] - centre
    offsets *= max(1, _MIN_FRAME_PIXELS / (abs(offsets).max() or np.inf))
    ImageDraw.Draw(image).line((centre + offsets)[[0, 1, 2, 3, 0]].ravel().tolist(), _OUTLINE, 2)


def _blend(image: Image.Image, light: Bytes, color: Color, opacity: Floats | float = 1) -> None:
    """Paint a lit colour over the pixels whose `light` is not 0."""
    layer = Image.fromarray(light)
    layer.putpalette((np.arange(256)[:, None] * color // 255).astype(np.uint8).tobytes())
    mask = Image.fromarray((light > 0) * np.asarray(255 * opacity).astype(np.uint8))
    if layer.size != image.size:
        layer = layer.resize(image.size)
        mask = mask.resize(image.size, Image.Resampling.NEAREST)
    image.paste(layer, mask=mask)


def _outlined(buffer: GBuffer, *, wireframe: bool) -> Bytes:
    """Return the light with dark silhouettes. `wireframe` adds the edges unless they are dense."""
    light, borders = buffer.light.copy(), buffer.borders()
    if wireframe and buffer.has_large_faces():
        light -= borders * (light // 6)
    light -= (borders & buffer.silhouettes()) * (light // 3)
    return light


def _in_pixels(view: View, shapes: Floats) -> list[list[float]]:
    """Project (n, k, 3) shapes to flat lists of pixel coordinates, without those out of view."""
    pixels = view.project(shapes)[..., :2]
    in_view = ((pixels.max(axis=1) >= 0) & (pixels.min(axis=1) < PANEL_SIZE)).all(axis=1)
    flat: list[list[float]] = pixels[in_view].reshape(-1, 2 * shapes.shape[1]).tolist()
    return flat


def _draw_marks(
    pen: ImageDraw.ImageDraw, view: View, marks: Marks, depth: NDArray[np.float32]
) -> None:
    """Draw the fault's edges, or if it has none the outlines of its faces, and then its points."""
    lines, width = (marks.edges, 3) if len(marks.edges) else (marks.triangles[:, [0, 1, 2, 0]], 2)
    for shapes in (view.project(lines), view.project(marks.points[:, None])):
        low, high = shapes[..., :2].min(axis=1), shapes[..., :2].max(axis=1)
        in_view = ((high >= 0) & (low < PANEL_SIZE)).all(axis=1)
        tiny = (high - low).max(axis=1) < _MIN_MARK_PIXELS
        dot = 1.5 if in_view.sum() >= _FEW_MARKS else 5 if tiny[in_view].all() else 2.5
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
