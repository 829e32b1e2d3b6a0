"""FBX materials, and the search for the images that they name."""

from contextlib import suppress
from pathlib import PureWindowsPath

from meshclash import Material
from meshclash.builtin.readers.fbx.records import ImageRecord, MaterialRecord
from meshclash.plugins import MaterialLoader, ReadContext


class Materials:
    """Makes one model's materials, and looks for each image once."""

    def __init__(self, context: ReadContext) -> None:
        self._context, self._loader = context, MaterialLoader(context)
        self._names: dict[ImageRecord, str] = {}

    def make(self, material: MaterialRecord) -> Material:
        base = self._name(material.base_image) if material.base_image else None
        others = list(map(self._name, material.images))
        return self._loader.make(material.name, material.color, base, others)

    def _name(self, image: ImageRecord) -> str:
        """Return the name under which the loader finds an image."""
        if image not in self._names:
            self._names[image] = self._embed(image) if image.content else self._find(image)
        return self._names[image]

    def _embed(self, image: ImageRecord) -> str:
        file = PureWindowsPath(image.relative_path or image.absolute_path).name
        name = f"embedded image {len(self._names)} ({file})"
        self._loader.embed(name, image.content, file)
        return name

    def _find(self, image: ImageRecord) -> str:
        """Try the image's two paths, and then the places where programs that read FBX also look."""
        stated = [path for path in (image.relative_path, image.absolute_path) if path]
        file = PureWindowsPath(stated[0]).name
        for name in dict.fromkeys([*stated, file, f"{self._context.path.stem}.fbm/{file}"]):
            with suppress(ValueError, OSError):
                if self._context.locate(name).is_file():
                    if name not in stated:
                        self._context.note(f"its image {stated[0]!r} was found as {name!r}")
                    return name
        return stated[0]
