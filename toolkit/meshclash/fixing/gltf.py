"""Mending a glTF file's meshes within its own document.

A scene does not hold skins, animations, cameras or most of a material. So the document is kept, and
only the primitives of the mended meshes are replaced. Every index in it keeps its meaning, which
keeps the extensions that meshclash does not know valid.
"""

import contextlib
import copy
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.builtin.readers.gltf.accessors import Attributes, read_accessor
from meshclash.builtin.readers.gltf.document import Gltf, Json, resource
from meshclash.builtin.readers.gltf.extensions import DRACO, MESHOPT
from meshclash.builtin.readers.gltf.meshes import Meshes
from meshclash.files.building.patches import Patch
from meshclash.files.context import ReadContext
from meshclash.files.writers.features import Feature
from meshclash.files.writers.gltf_asset import GltfAsset
from meshclash.files.writers.output import Output
from meshclash.mesh.mesh import Mesh
from meshclash.repairs.draft import Draft
from meshclash.repairs.vertices import Vertices, vertices_of

# These attributes vary smoothly over a face. A new vertex copies any other from the nearest one.
_INTERPOLATED = ("POSITION", "NORMAL", "TEXCOORD_", "COLOR_")
# The extensions of a primitive that do not depend on the numbering of its vertices.
_KEPT_EXTENSIONS = ("KHR_materials_variants", "KHR_xmp_json_ld")
_EMPTY_ACCESSOR = {"componentType": 5126, "type": "SCALAR", "count": 1}

Array = NDArray[Any]
Columns = dict[tuple[int, str], Array]  # by morph target, or -1 for the primitive, and by name


class StoredMesh(NamedTuple):
    """A mesh of the document, without its morph targets and its skin applied."""

    name: str
    mesh: Mesh
    primitives: list[Json]  # those that have triangles
    rows: list[Array | slice]  # for each primitive, the rows of its accessors that the mesh has
    of_face: Array  # each face's primitive
    of_vertex: Array

    @property
    def morphs(self) -> bool:
        return any(primitive.get("targets") for primitive in self.primitives)


class GltfEditor:
    """Reads a document, and writes a copy of it in which some meshes are replaced."""

    def __init__(self, context: ReadContext) -> None:
        self._gltf = Gltf(context, context.read())
        self._meshes = Meshes(self._gltf)
        self.lost: set[str] = set()

    def meshes(self) -> Iterator[tuple[int, StoredMesh]]:
        for index, item in enumerate(self._gltf.document.get("meshes", ())):
            if primitives := list(filter(self._meshes.has_faces, item["primitives"])):
                patches, rows = zip(*map(self._patch, primitives))
                numbers = np.arange(len(patches))
                of_face = np.repeat(numbers, [len(each.faces) for each in patches])
                of_vertex = np.repeat(numbers, [len(each.vertices) for each in patches])
                mesh = Patch.join(patches).to_mesh()
                name = str(item.get("name") or f"mesh {index}")
                yield index, StoredMesh(name, mesh, primitives, list(rows), of_face, of_vertex)

    def files(self) -> Iterator[Path]:
        """Yield the files that the document names, also those that a reader does not need."""
        document = self._gltf.document
        for item in (*document.get("buffers", ()), *document.get("images", ())):
            if not item.get("uri", "data:").startswith("data:"):
                with contextlib.suppress(ValueError):
                    yield self._gltf.context.locate(str(resource(item["uri"])))

    def write(
        self, mended: Mapping[int, tuple[StoredMesh, Draft]], name: PurePath, *, embed: bool
    ) -> Output:
        """Write the document. With `embed`, it holds the images that were files of their own."""
        asset = GltfAsset(copy.deepcopy(self._gltf.document))
        asset.document.pop("buffers", None)
        replaced = [each for stored, _ in mended.values() for each in stored.primitives]
        self._copy_views(asset, replaced)
        for index, (stored, draft) in mended.items():
            given = self._gltf.item("meshes", index)["primitives"]
            own = set(map(id, stored.primitives))
            others = [primitive for primitive in given if id(primitive) not in own]
            primitives = [*self._primitives(asset, stored, draft), *others]
            asset.document["meshes"][index]["primitives"] = primitives
        self._drop_unused_compression(asset.document)
        images = self._images(asset, embed)
        output = asset.as_output(name, Feature.NONE)
        return output._replace(companions={**images, **output.companions})

    def _patch(self, primitive: Json) -> tuple[Patch, Array | slice]:
        patch, rows = self._meshes.primitive_patch(primitive, Attributes(self._gltf, primitive), ())
        return replace(patch, source_face=None), rows

    def _copy_views(self, asset: GltfAsset, replaced: list[Json]) -> None:
        """Copy the data into one buffer. What only the `replaced` primitives use is emptied."""
        document, ids = asset.document, set(map(id, replaced))
        meshes = self._gltf.document.get("meshes", ())
        kept = [each for mesh in meshes for each in mesh["primitives"] if id(each) not in ids]
        unused = _accessors_of(replaced) - _accessors_of(kept)
        freed = set(_views_in([replaced, [document["accessors"][each] for each in unused]]))
        for index in unused:
            document["accessors"][index] = _EMPTY_ACCESSOR
        freed -= set(_views_in([kept, {**document, "meshes": None}]))
        for index, view in enumerate(document.get("bufferViews", ())):
            if index in freed:
                view.clear()
            for extension in MESHOPT:
                view.get("extensions", {}).pop(extension, None)
            view |= asset.store(bytes(4) if index in freed else bytes(self._gltf.view(index)))

    def _primitives(self, asset: GltfAsset, stored: StoredMesh, draft: Draft) -> Iterator[Json]:
        """Yield a primitive for each of the mesh's that has faces left."""
        own_columns = list(map(self._columns, stored.primitives, stored.rows))
        vertices = vertices_of(draft)
        columns = _mended_columns(own_columns, stored, vertices)
        primitive_of = stored.of_face[draft.origin]
        for number, (primitive, own) in enumerate(zip(stored.primitives, own_columns)):
            used, corners = np.unique(vertices.faces[primitive_of == number], return_inverse=True)
            if not len(used):
                continue
            tables: list[Json] = [{} for _ in range(len(primitive.get("targets", ())) + 1)]
            for target, name in own:
                values = columns[target, name][used, : own[target, name].shape[1]]
                tables[target + 1][name] = _add_attribute(asset, name, values)
            written: Json = {
                key: primitive[key] for key in ("material", "extras") if key in primitive
            }
            written |= {"attributes": tables[0], "indices": asset.indices(corners)}
            extensions = primitive.get("extensions", {})
            kept = {name: extensions[name] for name in _KEPT_EXTENSIONS if name in extensions}
            self.lost |= {f"{name} in the mended meshes" for name in extensions.keys() - kept}
            optional = {"targets": tables[1:], "extensions": kept}
            yield written | {key: value for key, value in optional.items() if value}

    def _columns(self, primitive: Json, rows: Array | slice) -> Columns:
        attributes = Attributes(self._gltf, primitive)
        columns = {(-1, name): attributes[name][rows] for name in primitive["attributes"]}
        for number, target in enumerate(primitive.get("targets", ())):
            for name, accessor in target.items():
                columns[number, name] = read_accessor(self._gltf, accessor, name)[rows]
        return columns

    def _drop_unused_compression(self, document: Json) -> None:
        primitives = (each for mesh in document.get("meshes", ()) for each in mesh["primitives"])
        has_draco = any(DRACO in each.get("extensions", {}) for each in primitives)
        unused = {*MESHOPT} if has_draco else {*MESHOPT, DRACO}
        self.lost |= set(MESHOPT).intersection(document.get("extensionsUsed", ()))
        for key in ("extensionsUsed", "extensionsRequired"):
            if names := [name for name in document.pop(key, ()) if name not in unused]:
                document[key] = names

    def _images(self, asset: GltfAsset, embed: bool) -> dict[str, bytes]:
        """Embed the images that are files, or else return them. A missing one stays missing."""
        files = {}
        for image in asset.document.get("images", ()):
            if "uri" not in image or image["uri"].startswith("data:"):
                continue
            name = str(resource(image["uri"]))
            try:
                content = self._gltf.context.read(name)
            except ValueError:
                continue
            if embed:
                del image["uri"]
                image.setdefault("mimeType", f"image/{_image_type(name)}")
                image["bufferView"] = asset.view(content)
            else:
                files[name] = content
        return files


def _image_type(name: str) -> str:
    return PurePath(name).suffix.lower().lstrip(".").replace("jpg", "jpeg")


def _accessors_of(primitives: list[Json]) -> set[int]:
    tables = [
        table for each in primitives for table in (each["attributes"], *each.get("targets", ()))
    ]
    indices = [each["indices"] for each in primitives if "indices" in each]
    return {int(index) for table in tables for index in table.values()}.union(map(int, indices))


def _views_in(item: Any) -> Iterator[int]:
    """Yield the index of each buffer view that a part of the document refers to."""
    if isinstance(item, dict):
        if isinstance(item.get("bufferView"), int | float):
            yield int(item["bufferView"])
        item = list(item.values())
    if isinstance(item, list):
        for each in item:
            yield from _views_in(each)


def _mended_columns(own_columns: list[Columns], stored: StoredMesh, vertices: Vertices) -> Columns:
    """Compute every attribute of every primitive for the mended mesh's vertices."""
    nearest = np.asarray(vertices.blend.argmax(axis=1)).ravel()
    sign = np.where(vertices.is_negated, -1, 1)
    columns = {}
    for key in dict.fromkeys(key for own in own_columns for key in own):
        _, name = key
        # A primitive may lack the attribute, or have colours without an alpha.
        joined = np.ones((len(stored.of_vertex), 4)) * name.startswith("COLOR_")
        for number, own in enumerate(own_columns):
            if key in own:
                joined[stored.of_vertex == number, : own[key].shape[1]] = own[key]
        values = vertices.blend @ joined if name.startswith(_INTERPOLATED) else joined[nearest]
        if name == "NORMAL":
            values *= sign[:, None]
        elif name == "TANGENT":
            values[:, 3] *= sign  # so that the bitangent stays as it was
        columns[key] = values
    columns[-1, "POSITION"] = stored.mesh.vertices[vertices.place]
    if vertices.normals is not None:
        columns[-1, "NORMAL"] = np.nan_to_num(vertices.normals)
    return columns


def _add_attribute(asset: GltfAsset, name: str, values: Array) -> int:
    if name == "POSITION":
        return asset.positions(values)
    return asset.accessor(values, "<u2" if name.startswith("JOINTS_") else "<f4")
