"""One panel of a picture: shaded parts, with a fault marked on them and through them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from meshclash import Mesh, Part
from meshclash.builtin._arrays import Floats
from meshclash.builtin.reports.html.view import SIDE, Sight, View

Pixels = NDArray[np.float32]

PAPER = (243, 245, 248)
INK = (40, 48, 62)
_RED = (226, 28, 40)
_PALE_RED = (240, 130, 136)
_BACK = (150, 124, 214)
_PART_COLORS = ((198, 213, 232), (250, 196, 96))
_SLACK = 0.03  # radii by which a mark may lie behind the surface and still count as seen
_SMALLEST_WIRED = 100  # mean pixels a face, below which edges would only darken the surface
_FEW = 20  # marks, which get larger dots
_CROWD = 150
_SPECK = 7  # pixels; a smaller mark is drawn as a dot


class Marks(NamedTuple):
    """A fault in world space."""

    triangles: Floats
    edges: Floats
    points: Floats


def paint(
    view: View, parts: Sequence[Part], marks: Marks, surroundings: Sequence[Part] = ()
) -> Image.Image:
    pixels = np.full((SIDE, SIDE, 3), PAPER, np.float32)
    if surroundings:
        faint = view.see(*surroundings)
        _blend(pixels, _shaded(faint, _PART_COLORS[0]), 0.25 * (faint.face >= 0))
    sights = [view.see(part) for part in parts]
    depth = np.min([sight.depth for sight in sights], axis=0)
    covered = np.zeros((SIDE, SIDE), bool)
    for sight, color in zip(sights, _PART_COLORS):
        # Where two parts lie behind each other, the further one shows through.
        share = np.where(covered, np.where(sight.depth <= depth, 0.6, 0.4), 1)
        _blend(pixels, _outlined(sight, color, wired=len(parts) == 1), share * (sight.face >= 0))
        covered |= sight.face >= 0
    if len(marks.triangles):
        soup = Mesh(
            marks.triangles.reshape(-1, 3), np.arange(marks.triangles.size // 3).reshape(-1, 3)
        )
        sight = view.see(Part("marks", soup))
        share = np.where(sight.depth <= depth + _SLACK / 10, 0.7, 0.25) * (sight.face >= 0)
        red = sight.light[..., None] * np.array(_RED, np.float32)
        _blend(pixels, red, share * (0.35 if len(marks.edges) else 1))
    image = Image.fromarray(pixels.astype(np.uint8))
    _draw_marks(ImageDraw.Draw(image), view, marks, depth)
    return image


def _blend(pixels: Pixels, over: Pixels, share: NDArray[Any]) -> None:
    pixels += (over - pixels) * share.astype(np.float32)[..., None]


def _shaded(sight: Sight, color: tuple[int, int, int]) -> Pixels:
    sides = np.array([_BACK, color], np.float32)
    return sides.take(sight.front.view(np.uint8), axis=0) * sight.light[..., None]


def _outlined(sight: Sight, color: tuple[int, int, int], *, wired: bool) -> Pixels:
    """Shaded, with dark silhouettes; if `wired`, with the faces' edges unless they are dense."""
    light, seen = sight.light.copy(), sight.face[sight.face >= 0]
    borders = _changes(sight.face, 0)
    if wired and len(seen) > _SMALLEST_WIRED * np.count_nonzero(np.bincount(seen)):
        light[borders] *= 0.8
    light[borders & _changes(np.minimum(sight.depth, 1e30), 2 * _SLACK)] *= 0.55
    return _shaded(sight._replace(light=light), color)


def _changes(values: NDArray[Any], step: float) -> NDArray[np.bool_]:
    """The pixels that differ by more than `step` from the one above or to the left."""
    changed = np.zeros(values.shape, bool)
    changed[1:] = abs(np.diff(values, axis=0)) > step
    changed[:, 1:] |= abs(np.diff(values, axis=1)) > step
    return changed


def _draw_marks(pen: ImageDraw.ImageDraw, view: View, marks: Marks, depth: Floats) -> None:
    """Edges if the fault has any, or else the outlines of its faces; then its points."""
    lines, width = (marks.edges, 4) if len(marks.edges) else (marks.triangles[:, [0, 1, 2, 0]], 2)
    for shapes in (view.project(lines), view.project(marks.points[:, None])):
        low, high = shapes[..., :2].min(axis=1), shapes[..., :2].max(axis=1)
        in_view = ((high >= 0) & (low < SIDE)).all(axis=1)
        specks = (high - low).max(axis=1) < _SPECK
        dot = 7 if in_view.sum() < _FEW else 2
        middles = shapes.mean(axis=1)
        columns, rows = np.clip(middles[:, :2], 0, SIDE - 1).astype(int).T
        seen = middles[:, 2] <= depth[rows, columns] + _SLACK
        # The outlines of a crowd of faces would cover their colour, and the part too.
        traced = ~specks & bool(len(marks.edges) or in_view.sum() < _CROWD)
        for chosen, color in ((in_view & ~seen, _PALE_RED), (in_view & seen, _RED)):
            for line in shapes[chosen & traced, :, :2].reshape(-1, 2 * shapes.shape[1]).tolist():
                pen.line(line, color, width)
            for x, y in middles[chosen & specks, :2].tolist():
                pen.ellipse((x - dot, y - dot, x + dot, y + dot), color)
