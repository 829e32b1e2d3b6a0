"""The window's colours."""

from open3d.visualization import gui

from meshclash.editor import Color, Colors

BACKGROUND: Color = (0.175, 0.195, 0.235)
BAR: Color = (0.09, 0.098, 0.118)
PANEL: Color = (0.125, 0.137, 0.165)
RAISED: Color = (0.15, 0.164, 0.198)
BUTTON: Color = (0.2, 0.22, 0.265)
ACCENT: Color = (0.2, 0.4, 0.74)
TEXT = Colors.WHITE
QUIET = Colors.GREY


def muted(color: Color) -> Color:
    """Darken a colour until white text is readable on it."""
    red, green, blue = (0.42 * channel + 0.5 * ground for channel, ground in zip(color, PANEL))
    return red, green, blue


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
