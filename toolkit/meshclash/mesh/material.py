"""The colour and texture of a mesh's faces."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats
from meshclash.kernel.lazy import lazy

if TYPE_CHECKING:
    from PIL.Image import Image

# Only these formats are decoded, because Pillow hands some others to external programs.
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "PPM", "TGA")


@dataclass(frozen=True, eq=False, init=False)
class Material:
    """A base colour, RGBA from 0 to 1, times an optional texture whose top row is at v = 1.

    `texture` is a Pillow image, or the content of an image file, which is decoded on first use.
    `damaged_images` has a name and a fault, such as "is cut short", for each image that a reader
    found but that no program could use.
    """

    name: str
    color: tuple[float, float, float, float]
    damaged_images: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def __init__(
        self,
        *,
        name: str = "",
        color: ArrayLike = (1.0, 1.0, 1.0, 1.0),
        texture: Image | bytes | None = None,
    ) -> None:
        channels = as_floats(color, "color")
        if channels.shape not in ((3,), (4,)) or not np.all((channels >= 0) & (channels <= 1)):
            raise ArgumentError(f"color must be 3 or 4 numbers from 0 to 1, not {color!r}")
        if not (texture is None or isinstance(texture, bytes) or hasattr(texture, "getpixel")):
            kind = type(texture).__name__
            raise ArgumentError(f"texture must be a Pillow image or a file's bytes, not {kind}")
        vars(self).update(name=name, color=(*channels.tolist(), 1.0)[:4], _image=texture)

    @property
    def textured(self) -> bool:
        """Whether it has a texture, even one that `texture` cannot decode, such as KTX2."""
        return vars(self)["_image"] is not None

    @lazy
    def texture(self) -> Image | None:
        """The image; `None` if there is none, or its file cannot be decoded."""
        given: Image | bytes | None = vars(self)["_image"]
        if not isinstance(given, bytes):
            return given
        import PIL.Image

        try:
            image = PIL.Image.open(io.BytesIO(given), formats=_IMAGE_FORMATS)
            image.load()
        except Exception:  # each decoder fails in its own way
            return None
        return image

    def texture_file(self) -> bytes | None:
        """Return the texture's original file if that is a PNG or JPEG, or else encode a PNG."""
        given = vars(self)["_image"]
        if isinstance(given, bytes) and given.startswith((b"\x89PNG", b"\xff\xd8")):
            return given
        if self.texture is None:
            return None
        stream = io.BytesIO()
        plain = self.texture.mode in ("L", "P", "RGB")
        (self.texture if plain else self.texture.convert("RGBA")).save(stream, "PNG")
        return stream.getvalue()
