"""Reading glTF accessors into arrays, and finding the step to which they round positions."""

from functools import cached_property

import numpy as np

from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.builtin.readers.gltf.compression import (
    decode_draco,
    draco_step,
    exponential_steps,
    gltfpack_float_steps,
)
from meshclash.builtin.readers.gltf.document import Gltf, Json, whole
from meshclash.builtin.readers.gltf.extensions import DRACO, QUANTIZATION

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def read_accessor(gltf: Gltf, index: int, name: str) -> Array:
    """Return an accessor's values, with a row for each element. `name` is for error messages."""
    item = gltf.item("accessors", index)
    return _finished(gltf, item, _stored(gltf, item, name))


def accessor_steps(gltf: Gltf, index: int) -> Floats:
    """Return the spacing of the values that each column can hold, or zeros for plain floats."""
    item = gltf.item("accessors", index)
    component, width = _element(item, "POSITION")
    if component.kind != "f":
        return np.full(width, 1 / np.iinfo(component).max if item.get("normalized") else 1.0)
    if "bufferView" in item and gltf.meshopt(item["bufferView"]).get("filter") == "EXPONENTIAL":
        return exponential_steps(_stored(gltf, item, "POSITION", filtered=False).view("<i4"))
    generator = str(gltf.document.get("asset", {}).get("generator"))
    if generator.startswith("gltfpack") and QUANTIZATION in gltf.document.get("extensionsUsed", ()):
        return gltfpack_float_steps(_stored(gltf, item, "POSITION"))
    return np.zeros(width)


class Attributes:
    """A primitive's attributes and its indices, from their accessors or from Draco data."""

    def __init__(self, gltf: Gltf, primitive: Json) -> None:
        self._gltf = gltf
        self._accessors: Json = dict(primitive["attributes"])
        if "indices" in primitive:
            self._accessors["indices"] = primitive["indices"]
        self._draco: Json = primitive.get("extensions", {}).get(DRACO) or {}

    def __contains__(self, name: str) -> bool:
        return name in self._accessors or (name == "indices" and self.is_draco)

    def __getitem__(self, name: str) -> Array:
        if name == "indices" and self.is_draco:
            return self._decoded[name]
        item = self._gltf.item("accessors", self._accessors[name])
        if self.is_draco and name in self._decoded:
            return _finished(self._gltf, item, self._decoded[name])
        values = read_accessor(self._gltf, self._accessors[name], name)
        # An accessor without data holds zeros, which would pass for a mesh with no area.
        has_data = "bufferView" in item or "sparse" in item or not len(values)
        if name in ("POSITION", "indices") and not has_data:
            what = "positions" if name == "POSITION" else name
            raise ValueError(f"a mesh's {what} have no data, or are in an unknown extension")
        return values

    def get(self, name: str) -> Array | None:
        return self[name] if name in self else None  # noqa: SIM401

    @property
    def is_draco(self) -> bool:
        return bool(self._draco)

    def position_steps(self) -> Floats:
        """Return the spacing of the positions' grid along each axis, or zeros for plain floats."""
        steps = accessor_steps(self._gltf, self._accessors["POSITION"])
        if self.is_draco and "POSITION" in self._decoded:
            data = self._gltf.view(self._draco["bufferView"])
            return steps + draco_step(data, self._decoded["POSITION"])
        return steps

    @cached_property
    def _decoded(self) -> dict[str, Array]:
        gltf, ids = self._gltf, self._draco["attributes"]
        declared = sum(
            _byte_size(gltf.item("accessors", index), name)
            for name, index in self._accessors.items()
            if name in ids or name == "indices"
        )
        gltf.context.unpack(declared)
        mesh = decode_draco(gltf.view(self._draco["bufferView"]))
        if absent := [name for name in ids if ids[name] not in mesh.attributes]:
            raise ValueError(f"its Draco data is damaged: it has no {absent[0]}")
        arrays = {name: mesh.attributes[ids[name]] for name in ids} | {"indices": mesh.faces}
        gltf.context.unpack(max(0, sum(each.nbytes for each in arrays.values()) - declared))
        return arrays


def _element(item: Json, name: str) -> tuple[np.dtype, int]:
    """Return the type of an accessor's components, and how many make an element."""
    if item.get("type") not in _WIDTHS or item.get("componentType") not in _COMPONENTS:
        raise ValueError(f"the accessor of {name} has no valid type or componentType")
    return np.dtype(_COMPONENTS[item["componentType"]]), _WIDTHS[item["type"]]


def _byte_size(item: Json, name: str) -> int:
    component, width = _element(item, name)
    return whole(item["count"], "count") * width * component.itemsize


def _stored(gltf: Gltf, item: Json, name: str, *, filtered: bool = True) -> Array:
    """Return an accessor's components as they are stored, without copying them."""
    gltf.context.unpack(_byte_size(item, name))
    (component, width), count = _element(item, name), int(item["count"])
    if "bufferView" not in item or not count:
        return np.zeros((count, width), component)
    view, size = item["bufferView"], width * component.itemsize
    data, start = gltf.view(view, filtered=filtered), whole(item.get("byteOffset", 0), "byteOffset")
    stride = whole(gltf.item("bufferViews", view).get("byteStride") or size, "byteStride")
    if stride < size or start + (count - 1) * stride + size > len(data):
        raise ValueError(f"the accessor of {name} does not fit in its buffer view")
    return np.ndarray((count, width), component, data, start, (stride, component.itemsize))


def _finished(gltf: Gltf, item: Json, values: Array) -> Array:
    """Apply an accessor's sparse values, and scale normalised integers to the range -1 to 1."""
    if sparse := item.get("sparse"):
        shared = {"count": sparse["count"]}
        kind = {key: item[key] for key in ("componentType", "type")}
        rows = _stored(gltf, sparse["indices"] | shared | {"type": "SCALAR"}, "sparse indices")
        if np.any((rows < 0) | (rows >= len(values))):
            raise ValueError("an index of a sparse accessor is out of range")
        values = values.copy()
        values[rows.ravel()] = _stored(gltf, sparse["values"] | shared | kind, "sparse values")
    if item.get("normalized") and values.dtype.kind in "iu":
        return np.maximum(values / np.iinfo(values.dtype).max, -1)
    return values
