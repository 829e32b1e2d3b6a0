"""Making a model's materials, whose images may be in other files, be missing or be damaged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.files.building.images import image_damage
from meshclash.files.context import ReadContext
from meshclash.mesh.material import Material


class LoadedMaterial(Material):
    """A material that lists the files that it names but that could not be read."""

    missing: tuple[str, ...]


class _Image(NamedTuple):
    content: bytes | None  # None if the file could not be read
    damage: str | None


class MaterialLoader:
    """Makes one model's materials, and reads each image file once.

    `build_scene` reports the files that could not be read as the parts' missing textures. Images
    that are there but damaged are listed in each material's `damaged_images`.
    """

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._images: dict[str, _Image] = {}

    def embed(self, name: str, content: bytes, media_type: str = "") -> None:
        """Give a name to an image that the model holds, so that `make` takes it like a file's."""
        self._images[name] = _Image(content, image_damage(content, media_type or name))

    def make(
        self,
        name: str,
        color: ArrayLike,
        texture: bytes | str | None = None,
        other_files: Sequence[str] = (),
    ) -> Material:
        """Make a material with an RGB or RGBA `color`, which is clamped to between 0 and 1.

        `texture` is the base colour image: its content, or its file's name. `other_files`, such as
        normal maps, are only checked for being readable and whole.
        """
        images, base = {}, None
        if isinstance(texture, str):
            base = images[texture] = self._image(texture)
        elif texture is not None:
            base = images[f"the texture of {name}"] = _Image(texture, image_damage(texture, ""))
        images |= {file: self._image(file) for file in other_files}
        material = LoadedMaterial(
            name=name,
            color=np.clip(np.nan_to_num(np.array(color, np.float64), nan=1), 0, 1),
            texture=base.content if base else None,
        )
        vars(material).update(
            missing=tuple(file for file, image in images.items() if image.content is None),
            damaged_images=tuple(
                (file, each.damage) for file, each in images.items() if each.damage
            ),
        )
        return material

    def _image(self, name: str) -> _Image:
        if name not in self._images:
            try:
                self.embed(name, self._context.read(name))
            except ValueError as error:
                self._images[name] = _Image(None, self._why_unreadable(name, error))
        return self._images[name]

    def _why_unreadable(self, name: str, error: ValueError) -> str | None:
        """Return the cause if the file is there, as an empty file or a Git LFS pointer is."""
        try:
            is_there = self._context.locate(name).is_file()
        except (ValueError, OSError):
            return None
        cause = str(error).removeprefix(f"it refers to {name!r}, but ")
        return f"is unreadable: {cause}" if is_there else None
