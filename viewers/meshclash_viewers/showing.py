"""A window or a picture of anything that can be shown."""

import os
from pathlib import Path

from PIL import Image

from meshclash.editor import Viewport
from meshclash.errors import ArgumentError
from meshclash_viewers.pictures import save_picture
from meshclash_viewers.system import require_graphics, sole_use
from meshclash_viewers.workspace import Subject, open_editor

_SIDES = range(64, 8193)


def show(subject: Viewport | Subject = (), *, size: tuple[int, int] = (1280, 800)) -> None:
    """Open a window, and return when it is closed. Call it from the main thread.

    `subject` is a scene, which is edited in place, a part, a mesh, paths, or a ready `Editor` or
    `Viewport`. Raises `ViewerError`, with the cure, where there can be no window.
    """
    check_size(size)
    require_graphics(window=True)
    from meshclash_viewers.window import Window

    with sole_use(), Window(_as_viewport(subject), size) as window:
        while window.step():
            pass


def screenshot(
    subject: Viewport | Subject,
    path: str | os.PathLike[str] | None = None,
    *,
    size: tuple[int, int] = (1280, 800),
) -> Image.Image:
    """The 3D view of what `show` takes, also written to `path`, a PNG file. Needs no display."""
    check_size(size)
    if path is not None:
        check_picture_name(path)
    require_graphics(window=False)
    from meshclash_viewers.canvas import render

    viewport = _as_viewport(subject)
    viewport.resize(*size)
    viewport.wait_until_idle()
    drawings = list(viewport.draw())
    with sole_use():
        picture = render(viewport.camera, drawings)
    if path is not None:
        save_picture(picture, path, viewport)
    return picture


def check_size(size: tuple[int, int]) -> None:
    if len(size) != 2 or not all(isinstance(side, int) and side in _SIDES for side in size):
        wanted = f"a width and a height from {_SIDES[0]} to {_SIDES[-1]} pixels"
        raise ArgumentError(f"size must be {wanted}, not {size!r}")


def check_picture_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() != ".png":
        raise ArgumentError(f"the name of a screenshot must end in .png, not {os.fspath(path)!r}")


def _as_viewport(subject: Viewport | Subject) -> Viewport:
    return subject if isinstance(subject, Viewport) else open_editor(subject)
