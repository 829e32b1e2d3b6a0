"""The entry points that open a window or take a screenshot."""

import os
from pathlib import Path

from PIL import Image

from meshclash.editor import Viewport
from meshclash.errors import ArgumentError
from meshclash_viewers.files.contents import Subject
from meshclash_viewers.pictures import save_picture
from meshclash_viewers.system import exclusive_renderer, require_graphics
from meshclash_viewers.workspace import open_editor

_VALID_SIZES = range(64, 8193)


def show(subject: Viewport | Subject = (), *, size: tuple[int, int] = (1280, 800)) -> None:
    """Open a window, and return when it is closed. Call this from the main thread.

    `subject` is a scene, which is edited in place, a part, a mesh, paths, or an existing `Editor`
    or `Viewport`. If no window can be opened, a `ViewerError` says what to install or change.
    """
    check_size(size)
    require_graphics(window=True)
    from meshclash_viewers.window import Window

    with exclusive_renderer(), Window(_as_viewport(subject), size) as window:
        while window.step():
            pass


def screenshot(
    subject: Viewport | Subject,
    path: str | os.PathLike[str] | None = None,
    *,
    size: tuple[int, int] = (1280, 800),
) -> Image.Image:
    """Render the 3D view of anything that `show` takes. No display is needed.

    The image is returned, and is also written as a PNG file if `path` is given.
    """
    check_size(size)
    if path is not None:
        check_picture_name(path)
    require_graphics(window=False)
    from meshclash_viewers.canvas import render

    viewport = _as_viewport(subject)
    viewport.resize(*size)
    viewport.wait_until_idle()
    drawings = list(viewport.draw())
    with exclusive_renderer():
        picture = render(viewport.camera, drawings)
    if path is not None:
        save_picture(picture, path, viewport)
    return picture


def check_size(size: tuple[int, int]) -> None:
    if len(size) != 2 or not all(
        isinstance(pixels, int) and pixels in _VALID_SIZES for pixels in size
    ):
        wanted = f"a width and a height from {_VALID_SIZES[0]} to {_VALID_SIZES[-1]} pixels"
        raise ArgumentError(f"size must be {wanted}, not {size!r}")


def check_picture_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() != ".png":
        raise ArgumentError(f"the name of a screenshot must end in .png, not {os.fspath(path)!r}")


def _as_viewport(subject: Viewport | Subject) -> Viewport:
    return subject if isinstance(subject, Viewport) else open_editor(subject)
