"""Materials whose images may be in other files, or be missing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from meshclash.files.context import ReadContext
from meshclash.mesh.material import Material


class LoadedMaterial(Material):
    """A material that knows which of the files that it names could not be had."""

    missing: tuple[str, ...]


class Materials:
    """Makes one model's materials, and reads each image once."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._images: dict[str, bytes | None] = {}

    def make(
        self,
        name: str,
        color: ArrayLike,
        texture: bytes | str | None = None,
        other_files: Sequence[str] = (),
    ) -> Material:
        """`texture` is an image's content or its file's name. `other_files` need only be there."""
        files = [texture, *other_files] if isinstance(texture, str) else other_files
        material = LoadedMaterial(
            name=name,
            color=np.clip(np.nan_to_num(np.array(color, np.float64), nan=1), 0, 1),
            texture=self._image(texture) if isinstance(texture, str) else texture,
        )
        vars(material)["missing"] = tuple(each for each in files if self._image(each) is None)
        return material

    def _image(self, name: str) -> bytes | None:
        if name not in self._images:
            try:
                self._images[name] = self._context.read(name)
            except ValueError:
                self._images[name] = None
        return self._images[name]
