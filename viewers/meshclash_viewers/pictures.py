"""Writing a screenshot to a file."""

import io
import os

from PIL import Image

from meshclash.editor import Editor, Viewport
from meshclash.files.writing import write_output
from meshclash.scene.scene import Scene


def save_picture(picture: Image.Image, path: str | os.PathLike[str], viewport: Viewport) -> None:
    stream = io.BytesIO()
    picture.save(stream, "PNG")
    write_output(
        path, stream.getvalue(), viewport.scene if isinstance(viewport, Editor) else Scene()
    )
