"""glTF and GLB. Each node with a mesh is a part, with all its primitives, in its default pose."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from meshclash import Mesh, Scene
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.gltf.accessors import read_accessor
from meshclash.builtin.readers.gltf.animation import GltfAnimation
from meshclash.builtin.readers.gltf.document import Gltf, Json
from meshclash.builtin.readers.gltf.extensions import RTC, VISIBILITY
from meshclash.builtin.readers.gltf.json_types import naming_wrong_types
from meshclash.builtin.readers.gltf.meshes import MeshCache, Meshes
from meshclash.builtin.readers.gltf.metadata import node_metadata, with_unique_ids
from meshclash.builtin.readers.gltf.precision import with_shift
from meshclash.builtin.readers.gltf.transforms import Transforms
from meshclash.plugins import Node, ReadContext, build_scene

# A file without meshes is of use if it has one of these.
_OTHER_CONTENT = ("animations", "skins", "materials", "cameras")


def read(context: ReadContext) -> Scene:
    gltf = Gltf(context, context.read())
    with naming_wrong_types(gltf.document):
        return _scene(context, gltf)


def _scene(context: ReadContext, gltf: Gltf) -> Scene:
    meshes: MeshCache = {}
    roots = _read_nodes(gltf, meshes)
    content = [kind for kind in _OTHER_CONTENT if gltf.document.get(kind)]
    if gltf.document.get("extensions", {}).get("KHR_lights_punctual"):
        content.append("lights")
    if is_empty := bool(content and not gltf.document.get("meshes")):
        for index in range(len(gltf.document.get("accessors", ()))):
            read_accessor(gltf, index, f"accessors[{index}]")  # a damaged file must not pass
        context.note(f"it has no meshes, only {' and '.join(content)}")
    animation = GltfAnimation(gltf, meshes, _read_nodes) if "animations" in content else None
    return build_scene(context, roots, "m", up="y", allow_empty=is_empty, animation=animation)


def _read_nodes(gltf: Gltf, cache: MeshCache) -> list[Node]:
    """Convert the file's default scene, and return its root nodes."""
    document = gltf.document
    # A file of meshes alone has a part for each.
    if not document.get("nodes") and not _roots(gltf, []):
        document["nodes"] = [
            {"mesh": index, "name": mesh.get("name") or gltf.context.path.stem}
            for index, mesh in enumerate(document.get("meshes", ()))
        ]
        document.pop("scenes", None)
    transforms = Transforms(gltf)
    roots = _roots(gltf, transforms.parents)
    nodes, metadata = _hierarchy(gltf, roots, transforms)
    parts = []
    for index, mesh, is_skinned in _meshes(gltf, nodes, transforms, cache):
        node = _skin_holder(nodes[index], transforms.origin) if is_skinned else nodes[index]
        parts += _place(node, mesh, metadata[index], transforms.instances(index))
    for part, own in zip(parts, with_unique_ids([dict(part.metadata) for part in parts])):
        part.metadata = own
    _note_left_out(gltf, nodes)
    top = [nodes[index] for index in roots]
    has_origin = RTC in document.get("extensions", {})
    return [Node(matrix=transforms.origin, children=top)] if has_origin else top


def _roots(gltf: Gltf, parents: list[int]) -> list[int]:
    if gltf.document.get("scenes"):
        listed = gltf.item("scenes", gltf.document.get("scene", 0)).get("nodes", ())
        return list(dict.fromkeys(gltf.index("nodes", index) for index in listed))
    # If every node is a child, there is a cycle. Making them all roots lets build_scene report it.
    return [i for i, parent in enumerate(parents) if parent < 0] or list(range(len(parents)))


def _hierarchy(
    gltf: Gltf, roots: list[int], transforms: Transforms
) -> tuple[dict[int, Node], dict[int, dict[str, str]]]:
    """Return the nodes at and below `roots`, without meshes, and their metadata, both by index."""
    items: list[Json] = gltf.document["nodes"]
    meshes = [gltf.item("meshes", item["mesh"]) if "mesh" in item else {} for item in items]
    names = [str(item.get("name") or mesh.get("name") or "") for item, mesh in zip(items, meshes)]
    parts_named = Counter(name for name, mesh in zip(names, meshes) if mesh)
    nodes = {index: Node() for index in roots}
    metadata: dict[int, dict[str, str]] = {}
    pending: list[tuple[int, int | None]] = [(index, None) for index in roots]
    while pending:
        index, named_ancestor = pending.pop()
        item, node = items[index], nodes[index]
        node.name, node.matrix = names[index], transforms.local[index]
        node.visible = bool(item.get("extensions", {}).get(VISIBILITY, {}).get("visible", True))
        metadata[index] = node_metadata(item, meshes[index])
        if named_ancestor is not None and not item.get("name"):
            metadata[index] = metadata[named_ancestor] | metadata[index]
        if meshes[index] and not node.name:
            # Taking a name that other parts have would renumber them, and scene files name them.
            if named_ancestor is None or (
                parts_named[names[named_ancestor]] > bool(meshes[named_ancestor])
            ):
                node.name = f"node {index}"
            else:
                metadata[index]["alias"] = f"node {index}"
        for child in map(int, item.get("children", ())):
            if child not in nodes:
                nodes[child] = Node()
                pending.append((child, index if names[index] else named_ancestor))
            node.children.append(nodes[child])
    return nodes, metadata


def _meshes(
    gltf: Gltf, indices: Iterable[int], transforms: Transforms, cache: MeshCache
) -> Iterator[tuple[int, Mesh, bool]]:
    """Yield each node that has faces, with its mesh and whether that is skinned.

    Nodes share a mesh unless they have a skin or their morph weights differ.
    """
    users: dict[tuple[int, tuple[float, ...], int | None], list[int]] = defaultdict(list)
    for index in indices:
        if "mesh" in (item := gltf.item("nodes", index)):
            mesh = gltf.item("meshes", item["mesh"])
            weights = _morph_weights(item.get("weights") or mesh.get("weights") or [])
            is_skinned = "skin" in item and any(
                "JOINTS_0" in primitive["attributes"] for primitive in mesh["primitives"]
            )
            if "skin" in item and not is_skinned:
                gltf.context.note("a mesh has a skin but no joints, so its node places it")
            users[item["mesh"], weights, index if is_skinned else None].append(index)
    meshes = Meshes(gltf)
    for (number, weights, skinned), sharing in users.items():
        skin = None if skinned is None else transforms.skin(skinned)
        shared = cache.get((number, weights)) if skin is None else None
        if shared is None and (patch := meshes.patch(number, weights, skin)) is not None:
            if skin is None:
                patch = with_shift(gltf.context, patch, max(map(transforms.shift, sharing)))
                shared = cache[number, weights] = patch.to_mesh()
            else:
                shared = patch.to_mesh()
        if shared is not None:
            yield from ((index, shared, skin is not None) for index in sharing)


def _skin_holder(node: Node, origin: Floats) -> Node:
    """Add a child for a skinned mesh, which ignores its node's transform and those above it."""
    node.children.insert(0, Node(matrix=origin, absolute=True))
    return node.children[0]


def _place(
    node: Node, mesh: Mesh, metadata: dict[str, str], instances: Floats | None
) -> list[Node]:
    """Put a mesh at its node, or at each of the node's GPU instances. Return the parts' nodes."""
    if instances is None:
        node.mesh, node.metadata = mesh, metadata
        return [node]
    copies = [Node("", matrix, mesh, metadata=metadata) for matrix in instances]
    if alias := metadata.get("alias"):
        for number, copy in enumerate(copies[1:], 1):
            copy.metadata = metadata | {"alias": f"{alias}_{number}"}
    node.children[:0] = copies
    return copies


def _morph_weights(given: list[float]) -> tuple[float, ...]:
    if not all(type(weight) in (int, float) and np.isfinite(weight) for weight in given):
        raise ValueError("a mesh's morph weights are not finite numbers")
    return tuple(given) if any(given) else ()


def _note_left_out(gltf: Gltf, nodes: dict[int, Node]) -> None:
    document, note = gltf.document, gltf.context.note
    used = {gltf.item("nodes", index).get("mesh") for index in nodes}
    unused = [index for index in range(len(document.get("meshes", ()))) if index not in used]
    unplaced = (i for i, item in enumerate(document["nodes"]) if "mesh" in item and i not in nodes)
    if len(document.get("scenes", ())) > 1:
        which = "default" if "scene" in document else "first"
        note(f"of its {len(document['scenes'])} scenes, only the {which} one was read")
    elif unused or next(unplaced, None) is not None:
        note("it has meshes that are not in its scene, which were left out")
