"""A glTF or GLB file's document, buffers and accessors."""

import base64
import io
import json
import struct
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np
from trimesh.exchange.gltf import load_gltf

from meshclash.builtin.readers._arrays import Array
from meshclash.plugins import ReadContext, parse_json

Json = dict[str, Any]

DRACO = "KHR_draco_mesh_compression"
INSTANCING = "EXT_mesh_gpu_instancing"
_READ_EXTENSIONS = (DRACO, INSTANCING, "KHR_mesh_quantization")
# A required extension whose name contains one of these changes no geometry, so it can be ignored.
_APPEARANCE_EXTENSIONS = (
    "_materials_",
    "_texture_",
    "_lights_",
    "_techniques_",
    "KHR_xmp",
    "KHR_animation_pointer",
)

_COMPONENT_SIZES = {5120: 1, 5121: 1, 5122: 2, 5123: 2, 5125: 4, 5126: 4}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_EMPTY = {"componentType": 5126, "type": "VEC3", "count": 0}
_GLB_HEADER, _CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")


class Gltf:
    """A parsed glTF document. Each buffer is read when it is first needed."""

    def __init__(self, context: ReadContext, content: bytes) -> None:
        self._context = context
        self._buffers: dict[int, memoryview] = {}
        self._binary: memoryview | None = None
        if content.startswith(b"glTF"):
            content, self._binary = _chunks(content)
        elif context.path.suffix.lower() == ".glb" and not content.lstrip().startswith(b"{"):
            raise ValueError("it is not a GLB file: it does not start with 'glTF'")
        self.document = parse_json(content)
        version = str(self.document.get("asset", {}).get("version", "2.0"))
        if version.partition(".")[0] != "2":
            raise ValueError(f"it is glTF {version}, and meshclash reads glTF 2")
        for name in self.document.get("extensionsRequired", ()):
            if name not in _READ_EXTENSIONS and not any(
                kind in name for kind in _APPEARANCE_EXTENSIONS
            ):
                raise ValueError(f"it requires the glTF extension {name}, which meshclash lacks")

    def item(self, kind: str, index: object) -> Json:
        """Return an item of one of the document's lists, such as "nodes", checking the index."""
        items = self.document.get(kind, ())
        if type(index) is not int or not 0 <= index < len(items):
            raise ValueError(f"it refers to {kind}[{index!r}], which is out of range")
        item: Json = items[index]
        return item

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        start, length = view.get("byteOffset", 0), view["byteLength"]
        buffer = self._buffer(view["buffer"])
        if not 0 <= start <= start + length <= len(buffer):
            raise ValueError(f"bufferViews[{index}] reaches past the end of its buffer")
        return buffer[start : start + length]

    def image(self, texture: int) -> bytes | str | None:
        """Return the content of a texture's image, or the name of its file."""
        item = self.item("textures", texture)
        for candidate in (item, *item.get("extensions", {}).values()):
            if "source" in candidate:
                image = self.item("images", candidate["source"])
                if "uri" in image:
                    return _resource(image["uri"])
                content = self.view(image["bufferView"])
                self._context.unpack(len(content))
                return bytes(content)
        return None

    def arrays(self, accessors: dict[str, int], draco: Json | None = None) -> dict[str, Array]:
        """Return the values of the named accessors, with a row for each element.

        `draco` is the primitive's Draco extension, which rerows the accessors that it lists and
        the one named "indices".
        """
        items = {name: self.item("accessors", index) for name, index in accessors.items()}
        compressed = {*draco["attributes"], "indices"} & items.keys() if draco else set()
        plain = {name: item for name, item in items.items() if name not in compressed}
        arrays = self._read(plain) | (self._decode(draco, compressed) if draco else {})
        for name, item in items.items():
            if "sparse" in item:
                arrays[name] = self._with_sparse(arrays[name], item)
            if item.get("normalized") and arrays[name].dtype.kind in "iu":
                arrays[name] = np.maximum(arrays[name] / np.iinfo(arrays[name].dtype).max, -1)
        return arrays

    def _buffer(self, index: int) -> memoryview:
        item = self.item("buffers", index)
        if index not in self._buffers:
            if "uri" in item:
                source = _resource(item["uri"])
                if isinstance(source, str):
                    source = self._context.read(source)
                content = memoryview(source)
            elif index == 0 and self._binary is not None:
                content = self._binary
            else:
                raise ValueError(f"the data of buffers[{index}] is missing")
            if len(content) < item.get("byteLength", 0):
                name = repr(item["uri"]) if len(item.get("uri", "")) in range(1, 256) else index
                raise ValueError(
                    f"its buffer {name} is truncated: "
                    f"it has {len(content):,} of {item['byteLength']:,} bytes"
                )
            self._buffers[index] = content
        return self._buffers[index]

    def _read(self, items: dict[str, Json]) -> dict[str, Array]:
        """Check that uncompressed accessors fit their buffer views, and read them."""
        views: list[tuple[Any, Json]] = []
        accessors = []
        for name, item in items.items():
            size, count = _item_size(name, item), item["count"]
            self._context.unpack(count * size)
            accessor = {key: item[key] for key in _EMPTY}
            if "bufferView" in item and count:
                data, start = self.view(item["bufferView"]), item.get("byteOffset", 0)
                stride = self.item("bufferViews", item["bufferView"]).get("byteStride") or size
                if start < 0 or stride < size or start + (count - 1) * stride + size > len(data):
                    raise ValueError(f"the accessor of {name} does not fit in its buffer view")
                accessor |= {"bufferView": len(views), "byteOffset": start}
                views.append((data, {} if stride == size else {"byteStride": stride}))
            elif count and name == "POSITION" and "sparse" not in item:
                raise ValueError("a mesh's positions have no data, or are in an unknown extension")
            accessors.append(accessor)
        return _through_trimesh(views, accessors, items, {})

    def _decode(self, draco: Json, names: set[str]) -> dict[str, Array]:
        identifiers = {f"_{name}": number for name, number in draco["attributes"].items()}
        extension = {DRACO: {"bufferView": 0, "attributes": identifiers}}
        views: list[tuple[Any, Json]] = [(bytes(self.view(draco["bufferView"])), {})]
        order = ["indices", *(names - {"indices"})]
        primitive = {"indices": 0, "extensions": extension}
        arrays = _through_trimesh(views, [_EMPTY] * len(order), order, primitive)
        if not all(len(values) for values in arrays.values()):  # trimesh only logs a failure
            raise ValueError("its Draco data is damaged, and cannot be decoded")
        self._context.unpack(sum(values.nbytes for values in arrays.values()))
        return arrays

    def _with_sparse(self, base: Array, item: Json) -> Array:
        sparse = item["sparse"]
        count = {"count": sparse["count"]}
        kind = {key: item[key] for key in ("componentType", "type")}
        changes = self._read(
            {
                "sparse indices": sparse["indices"] | count | {"type": "SCALAR"},
                "sparse values": sparse["values"] | count | kind,
            }
        )
        rows, changed = changes["sparse indices"].ravel(), base.copy()
        if np.any((rows < 0) | (rows >= len(base))):
            raise ValueError("an index of a sparse accessor is out of range")
        changed[rows] = changes["sparse values"]
        return changed


def _resource(uri: str) -> bytes | str:
    """Return the content of a data URI, or else the name of the file that `uri` means."""
    if not uri.startswith("data:"):
        return unquote(uri)
    kind, _, data = uri.partition(",")
    try:
        return base64.b64decode(data) if kind.endswith(";base64") else unquote_to_bytes(data)
    except ValueError:
        raise ValueError("a data URI is truncated, or is not valid base64") from None


def _item_size(name: str, accessor: Json) -> int:
    count, kind, component = (accessor.get(key) for key in ("count", "type", "componentType"))
    if (
        type(count) is not int
        or count < 0
        or kind not in _WIDTHS
        or component not in _COMPONENT_SIZES
    ):
        raise ValueError(f"the accessor of {name} has no valid count, type or componentType")
    return _COMPONENT_SIZES[component] * _WIDTHS[kind]


def _through_trimesh(
    views: list[tuple[Any, Json]], accessors: list[Json], names: Iterable[str], primitive: Json
) -> dict[str, Array]:
    """Decode accessors by giving trimesh a document with one primitive.

    Each accessor becomes a custom attribute, whose name starts with `_`, because trimesh returns
    those just as they are stored.
    """
    attributes = {f"_{name}": number for number, name in enumerate(names)}
    document = {
        "buffers": [{"uri": str(number)} for number in range(len(views))],
        "bufferViews": [
            {"buffer": number, "byteLength": len(data), **more}
            for number, (data, more) in enumerate(views)
        ],
        "accessors": [*accessors, _EMPTY],
        "meshes": [
            {"primitives": [primitive | {"attributes": attributes | {"POSITION": len(accessors)}}]}
        ],
    }
    buffers = {str(number): data for number, (data, _) in enumerate(views)}
    loaded = load_gltf(io.StringIO(json.dumps(document)), buffers, skip_materials=True)
    (mesh,) = loaded["geometry"].values()
    return {name[1:]: values for name, values in mesh.get("vertex_attributes", {}).items()}


def _chunks(content: bytes) -> tuple[bytes, memoryview | None]:
    """Split a GLB file into its JSON chunk and its binary chunk, if it has one."""
    if len(content) < _GLB_HEADER.size:
        raise ValueError("it is truncated: it ends within its header")
    _, version, length = _GLB_HEADER.unpack_from(content)
    if len(content) < length:
        raise ValueError(f"it is truncated: it has {len(content):,} of its {length:,} bytes")
    if version != 2:
        raise ValueError(f"it is glTF {version}, and meshclash reads glTF 2")
    chunks: dict[bytes, memoryview] = {}
    start = _GLB_HEADER.size
    while start + _CHUNK_HEADER.size <= length and len(chunks) < 2:
        size, kind = _CHUNK_HEADER.unpack_from(content, start)
        start += _CHUNK_HEADER.size + size
        if start > len(content):
            raise ValueError("it is truncated: a chunk reaches past its end")
        if kind in (b"JSON", b"BIN\0"):
            chunks.setdefault(kind, memoryview(content)[start - size : start])
    if b"JSON" not in chunks:
        raise ValueError("it has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")
