"""A glTF or GLB file's document, buffers and buffer views."""

import base64
import struct
from typing import Any, Self
from urllib.parse import unquote, unquote_to_bytes

from meshclash.builtin.readers.gltf.compression import decode_meshopt
from meshclash.builtin.readers.gltf.extensions import MESHOPT, check_extensions
from meshclash.builtin.readers.gltf.json_types import naming_wrong_types
from meshclash.plugins import ReadContext, parse_json

Json = dict[str, Any]

_GLB_HEADER, _CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")


class Gltf:
    """A parsed glTF document. Each buffer is read when it is first needed."""

    def __init__(self, context: ReadContext, content: bytes) -> None:
        self.context = context
        self.needs_materials = True
        self._buffers: dict[int, memoryview] = {}
        self._decoded_views: dict[tuple[int, str], memoryview] = {}
        self._binary: memoryview | None = None
        if content.startswith(b"glTF"):
            content, self._binary = _chunks(content)
        elif context.path.suffix.lower() == ".glb" and not content.lstrip().startswith(b"{"):
            raise ValueError("it is not a GLB file: it does not start with 'glTF'")
        self.document = parse_json(content)
        with naming_wrong_types(self.document):
            version = str(self.document.get("asset", {}).get("version", "2.0"))
            if version.partition(".")[0] != "2":
                raise ValueError(f"it is glTF {version}, and meshclash reads glTF 2")
            check_extensions(context, self.document)

    def __getstate__(self) -> dict[str, Any]:
        """A memoryview cannot be pickled."""
        buffers = {index: bytes(each) for index, each in self._buffers.items()}
        binary = self._binary and bytes(self._binary)
        return vars(self) | {"_buffers": buffers, "_binary": binary, "_decoded_views": {}}

    def for_frame(self, context: ReadContext) -> Self:
        """Return a twin that shares the buffers. Its document's lists may be replaced."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), context=context, document=dict(self.document))
        twin.needs_materials = False
        return twin

    def index(self, kind: str, number: Any) -> int:
        """Check an index into one of the document's lists, such as "nodes"."""
        if not _is_whole(number) or number >= len(self.document.get(kind, ())):
            raise ValueError(f"it refers to {kind}[{number!r}], which is out of range")
        return int(number)

    def item(self, kind: str, index: object) -> Json:
        """Return an item of one of the document's lists, checking the index."""
        checked = self.index(kind, index)
        item: Json = self.document[kind][checked]
        return item

    def meshopt(self, view: int) -> Json:
        """Return a buffer view's meshopt extension, which is empty if the view is plain."""
        extensions = self.item("bufferViews", view).get("extensions", {})
        return next((extensions[name] for name in MESHOPT if name in extensions), {})

    def view(self, index: int, *, filtered: bool = True) -> memoryview:
        """Return a buffer view's bytes. Without `filtered`, a meshopt filter is not applied."""
        index = self.index("bufferViews", index)
        if not (packed := self.meshopt(index)):
            return self._slice(self.item("bufferViews", index), index)
        key = index, packed.get("filter", "NONE") if filtered else "NONE"
        if key not in self._decoded_views:
            count, stride = (whole(packed[name], name) for name in ("count", "byteStride"))
            self.context.unpack(count * stride)
            data = self._slice(packed, index)
            try:
                decoded = decode_meshopt(data, count, stride, packed["mode"], key[1])
            except ValueError as error:
                raise ValueError(
                    f"the meshopt data of bufferViews[{index}] is damaged: {error}"
                ) from None
            self._decoded_views[key] = decoded
        return self._decoded_views[key]

    def _slice(self, span: Json, view: int) -> memoryview:
        start = whole(span.get("byteOffset", 0), "byteOffset")
        end = start + whole(span["byteLength"], "byteLength")
        buffer = self._buffer(self.index("buffers", span["buffer"]))
        if end > len(buffer):
            raise ValueError(f"bufferViews[{view}] reaches past the end of its buffer")
        return memoryview(buffer)[start:end]

    def _buffer(self, index: int) -> memoryview:
        item = self.item("buffers", index)
        if index not in self._buffers:
            if "uri" in item:
                source = resource(item["uri"])
                if isinstance(source, str):
                    source = self.context.read(source)
                content = memoryview(source)
            elif index == 0 and self._binary is not None:
                content = self._binary
            else:
                raise ValueError(f"the data of buffers[{index}] is missing")
            if len(content) < (length := whole(item.get("byteLength", 0), "byteLength")):
                name = repr(item["uri"]) if len(item.get("uri", "")) in range(1, 256) else index
                raise ValueError(
                    f"its buffer {name} is truncated: it has {len(content):,} of {length:,} bytes"
                )
            self._buffers[index] = content
        return self._buffers[index]


def whole(number: Any, name: str) -> int:
    """Check a count, an offset or an index. The specification allows `8.0` for `8`."""
    if not _is_whole(number):
        raise ValueError(f"its {name} {number!r} is not a whole number, 0 or more")
    return int(number)


def _is_whole(number: Any) -> bool:
    return type(number) in (int, float) and number >= 0 and number % 1 == 0


def resource(uri: str) -> bytes | str:
    """Return the content of a data URI, or else the name of the file that `uri` means."""
    if not uri.startswith("data:"):
        return unquote(uri)
    kind, _, data = uri.partition(",")
    try:
        return base64.b64decode(data) if kind.endswith(";base64") else unquote_to_bytes(data)
    except ValueError:
        raise ValueError("a data URI is truncated, or is not valid base64") from None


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
