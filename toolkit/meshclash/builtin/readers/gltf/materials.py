"""glTF materials: their base colours, their images, and the UVs that the base image uses."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from meshclash import Material
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.gltf.accessors import Attributes
from meshclash.builtin.readers.gltf.document import Gltf, Json, resource, whole
from meshclash.plugins import MaterialLoader


class Materials:
    """Makes each material of a document once, and loads each image once."""

    def __init__(self, gltf: Gltf) -> None:
        self._gltf, self._loader = gltf, MaterialLoader(gltf.context)
        self.material, self._image = cache(self._make), cache(self._load)

    def uv(self, primitive: Json, attributes: Attributes) -> Floats | None:
        """Return the UVs of the base colour image, under KHR_texture_transform, with v up."""
        texture: Json = {}
        if "material" in primitive:
            _, texture = _base_color(self._gltf.item("materials", primitive["material"]))
        transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
        number = whole(transform.get("texCoord", texture.get("texCoord", 0)), "texCoord")
        if (name := f"TEXCOORD_{number}") not in attributes:
            return None
        uv = attributes[name].astype(np.float64)
        if transform:
            cos, sin = np.cos(transform.get("rotation", 0)), np.sin(transform.get("rotation", 0))
            uv = uv * transform.get("scale", 1) @ [[cos, -sin], [sin, cos]]
            uv += transform.get("offset", 0)
        uv[:, -1] = 1 - uv[:, -1]
        return uv

    def _make(self, index: int) -> Material:
        item = self._gltf.item("materials", index)
        color, base = _base_color(item)
        return self._loader.make(
            str(item.get("name", "")),
            color[:3] if item.get("alphaMode", "OPAQUE") == "OPAQUE" else color,
            next(self._images(base), None) if base else None,
            [name for reference in _textures(item) for name in self._images(reference)],
        )

    def _images(self, reference: Json) -> Iterator[str]:
        """Name a texture's image, and the alternatives that its extensions give, such as KTX2."""
        texture = self._gltf.item("textures", reference["index"])
        for candidate in (texture, *texture.get("extensions", {}).values()):
            if "source" in candidate:
                yield self._image(self._gltf.index("images", candidate["source"]))

    def _load(self, index: int) -> str:
        """Return the name under which the loader finds an image."""
        image = self._gltf.item("images", index)
        try:
            source = resource(image["uri"]) if "uri" in image else None
        except ValueError:
            source = b""  # a damaged image does not make the shapes unreadable
        if isinstance(source, str):
            return source
        if source is None:
            content = self._gltf.view(image["bufferView"])
            self._gltf.context.unpack(len(content))
            source = bytes(content)
        name = f"images[{index}]" + (f" ({image['name']})" if image.get("name") else "")
        self._loader.embed(name, source, str(image.get("mimeType", "")))
        return name


def _base_color(material: Json) -> tuple[list[float], Json]:
    """Return a material's base colour factor and its reference to the base colour texture."""
    if glossy := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return glossy.get("diffuseFactor", [1] * 4), glossy.get("diffuseTexture", {})
    surface = material.get("pbrMetallicRoughness", {})
    return surface.get("baseColorFactor", [1] * 4), surface.get("baseColorTexture", {})


def _textures(table: Json) -> Iterator[Json]:
    """Yield every texture reference in a material, those in its extensions too."""
    for key, value in table.items():
        if isinstance(value, dict) and key != "extras":
            yield from [value] if key.endswith("Texture") and "index" in value else _textures(value)
