"""glTF and GLB. Each node with a mesh is a part, with all its primitives.

trimesh decodes the accessors, Draco's included. The nodes are traversed here, because trimesh would
split them by material, and would drop nodes with a camera, GPU instances and triangle fans.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from trimesh.transformations import quaternion_matrix
from trimesh.util import triangle_fans_to_faces, triangle_strips_to_faces

from meshclash import Material, Mesh, Scene
from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.builtin.readers.gltf.document import DRACO, INSTANCING, Gltf, Json
from meshclash.plugins import MaterialLoader, Node, Patch, ReadContext, build_scene

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read(context: ReadContext) -> Scene:
    return build_scene(context, read_nodes(context, Gltf(context, context.read())), "m")


def read_nodes(context: ReadContext, gltf: Gltf) -> list[Node]:
    """Convert the file's default scene, and return its root nodes."""
    loader, image = MaterialLoader(context), cache(gltf.image)
    material = cache(lambda index: _material(gltf.item("materials", index), loader, image))

    @cache
    def mesh(index: int) -> Mesh | None:
        patches = []
        for primitive in gltf.item("meshes", index)["primitives"]:
            if primitive.get("targets"):
                context.note("it has morph targets; the rest pose was checked")
            if primitive.get("mode", _TRIANGLES) not in (_TRIANGLES, _STRIP, _FAN):
                context.note("its points and lines were left out")
            elif "POSITION" in primitive["attributes"]:
                materials = [material(primitive["material"])] if "material" in primitive else []
                patches.append(_patch(gltf, primitive, materials))
        return Patch.join(patches).to_mesh() if patches else None

    roots = _roots(context, gltf)
    nodes = {index: Node() for index in roots}
    pending, instances = list(nodes), 0
    while pending:
        index = pending.pop()
        item, node = gltf.item("nodes", index), nodes[index]
        shape = gltf.item("meshes", item["mesh"]) if "mesh" in item else {}
        node.name = str(item.get("name") or shape.get("name") or f"node {index}")
        node.matrix = _matrix(item, node.name)
        node.mesh = mesh(item["mesh"]) if shape else None
        if "skin" in item:
            context.note("it has a skin; the rest pose was checked")
        if instancing := item.get("extensions", {}).get(INSTANCING):
            instances += _instance_count(gltf, instancing["attributes"], node.name)
            context.limits.enforce("nodes", instances)
            matrices = _instances(gltf, instancing["attributes"])
            node.children, node.mesh = [Node("", each, node.mesh) for each in matrices], None
        for child in item.get("children", ()):
            if child not in nodes:
                nodes[child] = Node()
                pending.append(child)
            node.children.append(nodes[child])
    if not gltf.document.get("nodes"):  # a file of meshes alone has a part for each
        meshes = enumerate(gltf.document.get("meshes", ()))
        return [Node(str(each.get("name", "")), mesh=mesh(index)) for index, each in meshes]
    return [nodes[index] for index in roots]


def _roots(context: ReadContext, gltf: Gltf) -> list[int]:
    document = gltf.document
    if scenes := document.get("scenes"):
        if len(scenes) > 1:
            context.note(f"of its {len(scenes)} scenes, only the default one was read")
        return list(dict.fromkeys(gltf.item("scenes", document.get("scene", 0)).get("nodes", ())))
    nodes = document.get("nodes", ())
    children = {child for node in nodes for child in node.get("children", ())}
    # If every node is a child, there is a cycle. Making them all roots lets build_scene report it.
    return [i for i in range(len(nodes)) if i not in children] or list(range(len(nodes)))


def _matrix(node: Json, name: str) -> Floats:
    try:
        if "matrix" in node:
            return np.array(node["matrix"], np.float64).reshape(4, 4).T
        return _trs_matrix(node.get("translation"), node.get("rotation"), node.get("scale"))
    except (ValueError, TypeError):
        raise ValueError(f"the transform of {name!r} is not valid") from None


def _trs_matrix(
    translation: ArrayLike | None, rotation: ArrayLike | None, scale: ArrayLike | None
) -> Floats:
    matrix: Floats = np.eye(4)
    if rotation is not None:
        matrix = quaternion_matrix(np.roll(np.reshape(rotation, 4), 1))  # glTF has w last
    if scale is not None:
        matrix[:3, :3] *= np.reshape(scale, 3)
    if translation is not None:
        matrix[:3, 3] = np.reshape(translation, 3)
    return matrix


def _instance_count(gltf: Gltf, attributes: Json, name: str) -> int:
    counts = {gltf.item("accessors", index)["count"] for index in attributes.values()}
    if len(counts) != 1:
        raise ValueError(f"the attributes of the instances of {name!r} differ in their counts")
    return int(counts.pop())


def _instances(gltf: Gltf, attributes: Json) -> Iterator[Floats]:
    arrays, kinds = gltf.arrays(attributes), ("TRANSLATION", "ROTATION", "SCALE")
    for row in range(min(map(len, arrays.values()))):
        yield _trs_matrix(*(arrays[kind][row] if kind in arrays else None for kind in kinds))


def _patch(gltf: Gltf, primitive: Json, materials: list[Material]) -> Patch:
    texture = _base_color(gltf.item("materials", primitive["material"]))[1] if materials else {}
    transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
    uv_name = f"TEXCOORD_{transform.get('texCoord', texture.get('texCoord', 0))}"
    given = primitive["attributes"] | {
        key: primitive[key] for key in {"indices"} & primitive.keys()
    }
    wanted = ("POSITION", "NORMAL", "COLOR_0", uv_name, "indices")
    draco = primitive.get("extensions", {}).get(DRACO)
    arrays = gltf.arrays({name: given[name] for name in wanted if name in given}, draco)
    vertices = arrays["POSITION"]
    indices = arrays["indices"].ravel() if "indices" in arrays else np.arange(len(vertices))
    patch = Patch(
        vertices,
        _triangles(indices, _TRIANGLES if draco else primitive.get("mode", _TRIANGLES)),
        uv=_uv(arrays[uv_name], transform) if uv_name in arrays else None,
        normals=arrays.get("NORMAL"),
        materials=materials,
    )
    if "COLOR_0" in arrays:
        patch = patch.with_vertex_colors(arrays["COLOR_0"])
    # Several primitives may share one large accessor, and each use only a few of its vertices.
    return patch.compacted() if patch.faces.size < len(vertices) else patch


def _triangles(indices: Array, mode: int) -> Array:
    if indices.dtype.kind not in "iu":
        raise ValueError("a mesh's indices are not whole numbers")
    if mode == _TRIANGLES:
        if len(indices) % 3:
            raise ValueError(f"a mesh has {len(indices):,} corners, which is not three to a face")
        return indices.reshape(-1, 3)
    if len(indices) < 3:
        return np.empty((0, 3), int)
    convert = triangle_strips_to_faces if mode == _STRIP else triangle_fans_to_faces
    faces: Array = convert([indices.astype(np.int64)])
    return faces


def _uv(stored: Array, transform: Json) -> Floats:
    """Apply KHR_texture_transform, and flip v so that it points up."""
    uv = stored.astype(np.float64)
    if transform:
        cos, sin = np.cos(transform.get("rotation", 0)), np.sin(transform.get("rotation", 0))
        uv = uv * transform.get("scale", 1) @ [[cos, -sin], [sin, cos]] + transform.get("offset", 0)
    uv[:, -1] = 1 - uv[:, -1]
    return uv


def _base_color(material: Json) -> tuple[list[float], Json]:
    """Return a material's base colour factor and its reference to the base colour texture."""
    if glossy := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return glossy.get("diffuseFactor", [1] * 4), glossy.get("diffuseTexture", {})
    surface = material.get("pbrMetallicRoughness", {})
    return surface.get("baseColorFactor", [1] * 4), surface.get("baseColorTexture", {})


def _material(
    item: Json, loader: MaterialLoader, image: Callable[[int], bytes | str | None]
) -> Material:
    color, texture = _base_color(item)
    others = [image(each["index"]) for each in _textures(item) if each is not texture]
    return loader.make(
        str(item.get("name", "")),
        color[:3] if item.get("alphaMode", "OPAQUE") == "OPAQUE" else color,
        image(texture["index"]) if texture else None,
        [each for each in others if isinstance(each, str)],
    )


def _textures(table: Json) -> Iterator[Json]:
    """Yield every texture reference in a material, those in its extensions too."""
    for key, value in table.items():
        if isinstance(value, dict) and key != "extras":
            yield from [value] if key.endswith("Texture") and "index" in value else _textures(value)
