"""The typefaces: Open3D's own Roboto, and a system font for Chinese, Japanese and Korean."""

import contextlib
import functools
import re
from pathlib import Path
from typing import NamedTuple

import open3d as o3d
from open3d.visualization import gui
from PIL import ImageFont

SIZE = 13
_LINE_HEIGHT, _TITLE_HEIGHT, _HEADING_HEIGHT = 15, 18, 13  # ImGui gives sizes as line heights
TITLE_SCALE = 1.25  # how much wider a title is than the same text at the usual size
_CJK_LETTER = re.compile("[\u2e80-\ud7af\uf900-\uffef]")
# Pillow looks for these files in the system's font folders. They are from Linux, Windows and macOS.
_CJK_FONTS = (
    "NotoSansCJK-Regular.ttc",
    "wqy-microhei.ttc",
    "wqy-zenhei.ttc",
    "DroidSansFallbackFull.ttf",
    "msyh.ttc",
    "YuGothM.ttc",
    "Arial Unicode.ttf",
    "Hiragino Sans GB.ttc",
)


class FontIds(NamedTuple):
    """Open3D's ids of the window's bold fonts, which have only the letters of Latin-1."""

    title: int
    heading: int


@functools.cache
def start_application() -> FontIds:
    """Initialise Open3D's GUI and fonts. This runs once, before the first window opens."""
    app = gui.Application.instance
    app.initialize()
    text = gui.FontDescription(_bundled_file("Roboto-Medium"), point_size=_LINE_HEIGHT)
    # Letters can be added only by language: Open3D frees a list of code points before it uses it.
    for language in ("ru", "vi"):
        text.add_typeface_for_language(_bundled_file("Roboto-Medium"), language)
    if path := cjk_font_file():
        for language in ("zh_all", "ko"):  # the first has the Japanese letters too
            text.add_typeface_for_language(path, language)
    app.set_font(app.DEFAULT_FONT_ID, text)
    bold, heights = _bundled_file("Roboto-Bold"), (_TITLE_HEIGHT, _HEADING_HEIGHT)
    return FontIds(*(app.add_font(gui.FontDescription(bold, point_size=h)) for h in heights))


@functools.cache
def cjk_font_file() -> str | None:
    for name in _CJK_FONTS:
        with contextlib.suppress(OSError):
            return str(ImageFont.truetype(name).path)
    return None


def font_for(text: str, pixels: int = SIZE) -> ImageFont.FreeTypeFont:
    """Return a font for Pillow that has the letters of `text`."""
    system_font = cjk_font_file() if _CJK_LETTER.search(text) else None
    return _font(system_font or _bundled_file("Roboto-Medium"), pixels)


def width_of(text: str) -> float:
    """Return the width of a line of text, in points."""
    return font_for(text).getlength(text)


@functools.cache
def _bundled_file(name: str) -> str:
    return str(Path(o3d.__file__).with_name("resources") / f"{name}.ttf")


@functools.cache
def _font(path: str, pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, pixels)
