"""Making a model's materials, whose images may be in other files or be missing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from meshclash.files.context import ReadContext
from meshclash.mesh.material import Material


class LoadedMaterial(Material):
    """A material that lists the files that it names but that could not be read."""

    missing: tuple[str, ...]


class MaterialLoader:
    """Makes one model's materials, and reads each image file once.

    `build_scene` reports the files that could not be read as the parts' missing textures.
    """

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
        """Make a material with an RGB or RGBA `color`, which is clamped to between 0 and 1.

        `texture` is the base colour image: its content, or its file's name. `other_files`, such as
        normal maps, are only checked for being readable.
        """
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
