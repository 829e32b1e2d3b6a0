"""Bound materials: the base colour of a UsdPreviewSurface, and every image in the network."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdShade

from meshclash.builtin.readers.usd.records import Image, Look
from meshclash.builtin.readers.usd.stage.layers import Layers

_DEFAULT_DIFFUSE = (0.18, 0.18, 0.18)  # from the specification of UsdPreviewSurface
_UDIM, _UDIM_TILES = "<UDIM>", range(1001, 1101)
_IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".exr", ".avif", ".tga", ".bmp", ".tif", ".tiff", ".hdr"),
    *(".webp", ".gif", ".dds", ".ktx2", ".psd", ".tx", ".tex", ".rat", ".ptx"),
)


def source_path(prim: Any) -> Any:
    """Return a path that is the same for a prim's copies in all instances of a prototype."""
    return (prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim).GetPath()


class Looks:
    """Reads each material and each image of a package once."""

    def __init__(self, layers: Layers, time: Any) -> None:
        self._layers, self._time = layers, time
        self._looks: dict[Any, Look] = {}
        self._images: dict[str, Image] = {}

    def bound(self, prim: Any) -> Look | None:
        """Return the material for previews, or else for all purposes, or else for full renders."""
        binding = UsdShade.MaterialBindingAPI(prim)
        material = (
            binding.ComputeBoundMaterial("preview")[0] or binding.ComputeBoundMaterial("full")[0]
        )
        if not material:
            return None
        key = source_path(material.GetPrim())
        if key not in self._looks:
            self._looks[key] = self._read(material)
        return self._looks[key]

    def display_color(self, prim: Any) -> tuple[float, ...] | None:
        """Return the first display colour of a prim or of its nearest ancestor that has one."""
        primvar = UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance("displayColor")
        value = primvar.Get(self._time) if primvar else None
        return _numbers(value[0], 3) if value and primvar.GetTypeName().isArray else None

    def inherited(self, prim: Any) -> object:
        """Return what tells apart the appearances of two instances of one prototype."""
        return self.bound(prim), self.display_color(prim)

    def _read(self, material: Any) -> Look:
        prim = material.GetPrim()
        look = Look(prim.GetName(), None, other_images=tuple(dict.fromkeys(self._all_images(prim))))
        surface = material.ComputeSurfaceSource()[0]
        if not (surface and surface.GetShaderId() == "UsdPreviewSurface"):
            return look
        opacity = _numbers(self._value(surface, "opacity"), 1) or (1.0,)
        texture = self._source(surface, "diffuseColor")
        if not (texture and (image := self._image(self._value(texture, "file")))):
            color = _numbers(self._value(surface, "diffuseColor"), 3) or _DEFAULT_DIFFUSE
            return look._replace(color=color + opacity)
        scale = _numbers(self._value(texture, "scale"), 4) or (1.0,) * 4
        look = look._replace(color=scale[:3] + opacity, texture=image)
        reader = self._source(texture, "st")
        if reader and reader.GetShaderId() == "UsdTransform2d":
            look = look._replace(uv_matrix=self._uv_matrix(reader))
            reader = self._source(reader, "in")
        return look._replace(uv_set=str(self._value(reader, "varname") or "")) if reader else look

    def _uv_matrix(self, transform: Any) -> tuple[tuple[float, ...], ...]:
        """UsdTransform2d scales, then turns anticlockwise by degrees, and then translates."""
        (degrees,) = _numbers(self._value(transform, "rotation"), 1) or (0.0,)
        u, v = _numbers(self._value(transform, "scale"), 2) or (1.0, 1.0)
        x, y = _numbers(self._value(transform, "translation"), 2) or (0.0, 0.0)
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return (u * cos, -v * sin, x), (u * sin, v * cos, y)

    def _value(self, shader: Any, name: str) -> Any:
        """Return an input's value, which may come from its material's interface."""
        attribute = _producer(shader, name)
        return attribute.Get(self._time) if attribute else None

    def _source(self, shader: Any, name: str) -> Any:
        """Return the shader whose output is connected to an input, or `None`."""
        attribute = _producer(shader, name)
        is_output = attribute and UsdShade.Output.IsOutput(attribute)
        return UsdShade.Shader(attribute.GetPrim()) if is_output else None

    def _all_images(self, material: Any) -> Iterator[Image]:
        for prim in Usd.PrimRange(material, Usd.TraverseInstanceProxies(Usd.PrimIsActive)):
            for each in UsdShade.ConnectableAPI(prim).GetInputs():
                if each.GetTypeName() == Sdf.ValueTypeNames.Asset:
                    value = each.Get(self._time)
                    if (image := self._image(value)) and _has_image_suffix(image.name):
                        yield image

    def _image(self, value: Any) -> Image | None:
        if not (isinstance(value, Sdf.AssetPath) and (named := self._layers.named_in(value.path))):
            return None
        if value.path not in self._images:
            assets, candidates = self._layers.assets, named[0].candidates
            if _UDIM in named[0].written:  # the first tile stands for all
                candidates += tuple(
                    (*each[:-1], each[-1].replace(_UDIM, str(tile)))
                    for each in candidates
                    for tile in _UDIM_TILES
                )
            location = assets.find(candidates)
            is_member = len(location) > 1 and assets.exists(location)
            content = assets.read(location) if is_member else None
            self._images[value.path] = Image(assets.name(location), content)
        return self._images[value.path]


def _producer(shader: Any, name: str) -> Any:
    given = shader.GetInput(name)
    return next(iter(given.GetValueProducingAttributes()), None) if given else None


def _has_image_suffix(name: str) -> bool:
    return name.rstrip("]").lower().endswith(_IMAGE_SUFFIXES)


def _numbers(value: Any, count: int) -> tuple[float, ...] | None:
    """Return a scalar's or a vector's components, or `None` unless it is `count` finite numbers."""
    try:
        numbers = np.array(value, np.float64).ravel()
    except (TypeError, ValueError):
        return None
    return tuple(numbers.tolist()) if len(numbers) == count and np.isfinite(numbers).all() else None
