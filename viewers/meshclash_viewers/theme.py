"""The window's colours and fonts."""

import functools
from pathlib import Path
from typing import NamedTuple

import open3d as o3d
from open3d.visualization import gui
from PIL import ImageFont

from meshclash.editor import Color, Colors

BACKGROUND: Color = (0.175, 0.195, 0.235)
BAR: Color = (0.09, 0.098, 0.118)
PANEL: Color = (0.125, 0.137, 0.165)
RAISED: Color = (0.15, 0.164, 0.198)
BUTTON: Color = (0.2, 0.22, 0.265)
ACCENT: Color = (0.2, 0.4, 0.74)
TEXT = Colors.WHITE
QUIET = Colors.GREY

FONT_SIZE = 13
_LINE_HEIGHT = 15  # the same size, as ImGui measures it
_LATIN_GREEK_CYRILLIC = range(0x100, 0x500)


class Fonts(NamedTuple):
    """Open3D's ids of the window's fonts."""

    title: int
    heading: int


@functools.cache
def start_application() -> Fonts:
    """Initialise Open3D's GUI and fonts. This runs once, before the first window opens."""
    app = gui.Application.instance
    app.initialize()
    app.set_font(app.DEFAULT_FONT_ID, _typeface("Roboto-Medium", _LINE_HEIGHT))
    return Fonts(*(app.add_font(_typeface("Roboto-Bold", size)) for size in (18, 13)))


def _typeface(name: str, line_height: int) -> gui.FontDescription:
    typeface = gui.FontDescription(font_file(name), point_size=line_height)
    typeface.add_typeface_for_code_points(font_file(name), list(_LATIN_GREEK_CYRILLIC))
    return typeface


def muted(color: Color) -> Color:
    """Darken a colour until white text is readable on it."""
    red, green, blue = (0.42 * channel + 0.5 * ground for channel, ground in zip(color, PANEL))
    return red, green, blue


def font_file(name: str = "Roboto-Medium") -> str:
    """Return the path of one of the typefaces that come with Open3D."""
    return str(Path(o3d.__file__).with_name("resources") / f"{name}.ttf")


@functools.cache
def font(pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file(), pixels)


def as_bytes(color: Color) -> tuple[int, int, int]:
    return round(color[0] * 255), round(color[1] * 255), round(color[2] * 255)


def encoded(level: float) -> float:
    """Encode a colour level as sRGB, so that Open3D displays it unchanged.

    Open3D decodes sRGB inputs, but encodes its output only when tone mapping is on.
    """
    return 12.92 * level if level < 0.0031308 else 1.055 * level ** (1 / 2.4) - 0.055


def as_unlit(color: Color) -> tuple[float, ...]:
    return *map(encoded, color), 1.0


def as_gui(color: Color) -> gui.Color:
    return gui.Color(*color)
