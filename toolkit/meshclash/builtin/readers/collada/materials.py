"""COLLADA materials: their diffuse colours and the images that they name."""

from urllib.parse import unquote

from meshclash import Material
from meshclash.builtin.readers._xml import Element
from meshclash.builtin.readers.collada.document import Document, numbers
from meshclash.plugins import MaterialLoader, ReadContext

_WHITE = (1.0, 1.0, 1.0)


class Materials:
    """Makes each material once. A fault in one is a note, since looks do not change a shape."""

    def __init__(self, context: ReadContext, document: Document) -> None:
        self._context, self._document = context, document
        self._loader = MaterialLoader(context)
        self._made: dict[str, Material | None] = {}

    def bound_by(self, instance: Element) -> dict[str, Material]:
        """Return the materials of an instance of a geometry, by the symbols that it binds."""
        bound = {}
        for binding in instance.iterfind("{*}bind_material//{*}instance_material"):
            url = binding.get("target", "")
            if url not in self._made:
                try:
                    self._made[url] = self._make(binding)
                except ValueError as error:
                    self._context.note(f"a material was left out: {error}")
                    self._made[url] = None
            if (material := self._made[url]) is not None:
                bound[binding.get("symbol")] = material
        return bound

    def _make(self, binding: Element) -> Material:
        material = self._document.follow(binding, "target", "material")
        name, use = material.get("name") or material.get("id"), material.find("{*}instance_effect")
        if use is None:
            return self._loader.make(name, _WHITE)
        effect = self._document.follow(use, "url", "effect")
        diffuse = "{*}profile_COMMON/{*}technique/*/{*}diffuse/{*}"
        color = effect.find(diffuse + "color")
        channels = _WHITE if color is None else (*numbers(color), *_WHITE)[:3]
        images = {each: self._image(effect, each) for each in effect.iter("{*}texture")}
        base = images.pop(effect.find(diffuse + "texture"), None)
        return self._loader.make(name, channels, base, [each for each in images.values() if each])

    def _image(self, effect: Element, texture: Element) -> str | None:
        """Return the name of a texture's file.

        A texture names a sampler, which names a surface, which names an image. COLLADA 1.5 has no
        surface, and some exporters skip both.
        """
        parameters = {each.get("sid"): each for each in effect.iter("{*}newparam")}
        name = texture.get("texture")
        for path in ("{*}sampler2D/{*}source", "{*}surface/{*}init_from"):
            if name in parameters:
                use = parameters[name].find("{*}sampler2D/{*}instance_image")
                name = parameters[name].findtext(path, name) if use is None else use.get("url")
        image = self._document.find(name, "image")
        file = None if image is None else image.find("{*}init_from")
        if file is None or not (url := file.findtext("{*}ref", file.text or "").strip()):
            self._context.note(f"its texture {name!r} names no image file, and was left out")
            return None
        return unquote(url).removeprefix("file://")
