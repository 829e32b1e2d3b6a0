"""The work of the child process: parsing a file with ufbx, and copying its scene into records."""

from collections.abc import Generator, Iterator

import numpy as np

from meshclash import Limits
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.fbx.binding import Element, all_held, held, matrices, opened
from meshclash.builtin.readers.fbx.geometry import mesh_record
from meshclash.builtin.readers.fbx.records import (
    ImageRecord,
    MaterialRecord,
    MeshRecord,
    NodeRecord,
    SceneRecord,
)

# The scene comes first. Its numbered meshes follow one by one, so the parent can work meanwhile.
Records = Generator[SceneRecord | tuple[int, MeshRecord], None, None]

_WHITE = (1.0, 1.0, 1.0)
_OTHER_CONTENT = {
    "animations": "anim_curves",
    "bones": "bones",
    "materials": "materials",
    "cameras": "cameras",
    "lights": "lights",
}
# The kinds of geometry that are not read: what they are called, and whether they have a surface.
_LEFT_OUT = {
    "nurbs_surfaces": ("NURBS surface", True),
    "nurbs_trim_surfaces": ("trimmed NURBS surface", True),
    "procedural_geometries": ("procedural geometry", True),
    "nurbs_curves": ("curves", False),
    "line_curves": ("curves", False),
}


def extract(content: bytes, limits: Limits) -> Records:
    """Yield the records of a file's scene as it was saved."""
    with opened(content) as scene:
        yield from _scene_records(scene, limits)


def _scene_records(scene: Element, limits: Limits) -> Records:
    limits.enforce("nodes", len(scene.nodes) - 1)
    nodes = depth_first(held(scene.root_node))
    meshes = {mesh.typed_id: mesh for mesh in all_held(scene.meshes) if mesh.num_triangles}
    records = node_records(scene, nodes)
    placed = [record.mesh for record in records if record.mesh is not None]
    limits.enforce("faces", sum(meshes[number].num_triangles for number in placed))
    poses = matrices([node.geometry_to_world for node in nodes])
    spaces = skin_spaces(meshes, records, poses)
    used = {number for record in records for number in record.materials}
    images: dict[tuple[str, str], ImageRecord] = {}
    yield SceneRecord(
        scene.settings.unit_meters,
        _up_axis(scene),
        records,
        poses,
        np.reshape([node.local_transform.translation for node in nodes], (-1, 3)),
        {number: _material(held(scene.materials[number]), images) for number in sorted(used)},
        list(_notes(scene, set(placed))),
        [name for name, field in _OTHER_CONTENT.items() if len(getattr(scene, field))],
    )
    for number in dict.fromkeys(placed):
        yield number, mesh_record(meshes[number], spaces[number])


def depth_first(root: Element) -> list[Element]:
    """Return the nodes below the root in the file's order. ufbx lists them by depth."""
    nodes, stack = [], [root]
    while stack:
        nodes.append(stack.pop())
        stack += all_held(nodes[-1].children)[::-1]
    return nodes[1:]


def node_records(scene: Element, nodes: list[Element]) -> list[NodeRecord]:
    index_of = {node.typed_id: index for index, node in enumerate(nodes)}
    groups = _groups(scene)
    records: list[NodeRecord] = []
    for node in nodes:
        parent = index_of.get(held(node.parent).typed_id)
        visible = node.visible
        if parent is not None and not records[parent].visible:
            visible &= not node.props.find_int("Visibility Inheritance", 1)
        mesh = held(node.mesh)
        if mesh is None or not mesh.num_triangles:
            records.append(NodeRecord(node.name, parent, visible, None, (), {}))
            continue
        materials = tuple(material.typed_id for material in all_held(node.materials))
        metadata = dict(_user_properties(node)) | groups.get(node.typed_id, {})
        metadata |= {"mesh": mesh.name} if mesh.name else {}
        records.append(NodeRecord(node.name, parent, visible, mesh.typed_id, materials, metadata))
    return records


def _groups(scene: Element) -> dict[int, dict[str, str]]:
    """Return the metadata "layer" and "lod" of the nodes that have them, by the nodes' numbers."""
    groups: dict[int, dict[str, str]] = {}
    for layer in all_held(scene.display_layers):
        for node in all_held(layer.nodes):
            groups[node.typed_id] = {"layer": layer.name}
    for group in all_held(scene.lod_groups):
        for parent in all_held(group.instances):
            for level, child in enumerate(all_held(parent.children)):
                for node in (child, *depth_first(child)):
                    groups.setdefault(node.typed_id, {})["lod"] = str(level)
    return groups


def _user_properties(node: Element) -> Iterator[tuple[str, str]]:
    """Yield the text, numbers and truth values that the author gave a node."""
    from ufbx import PropFlags, PropType

    for each in node.props.props:
        if PropFlags.USER_DEFINED in PropFlags(each.flags):
            match each.type:
                case PropType.STRING:
                    yield each.name, each.value_str
                case PropType.BOOLEAN:
                    yield each.name, "true" if each.value_int else "false"
                case PropType.INTEGER:
                    yield each.name, str(each.value_int)
                case PropType.NUMBER:
                    yield each.name, f"{each.value_vec4.x:.15g}"


def skin_spaces(
    meshes: dict[int, Element], records: list[NodeRecord], poses: Floats
) -> dict[int, Floats]:
    """Return the pose of each skinned mesh's first node, which is the one that its skin is for.

    A skin ignores its node's pose, so a pose that has no inverse is replaced with the identity.
    """
    spaces = dict.fromkeys(meshes, np.eye(4))
    for number, mesh in meshes.items():
        if not mesh.skinned_is_local and len(mesh.instances):
            (space,) = matrices([held(mesh.instances[0]).geometry_to_world])
            if np.isfinite(space).all() and np.linalg.matrix_rank(space[:3, :3]) == 3:
                spaces[number] = space
            else:
                poses[[record.mesh == number for record in records]] = np.eye(4)
    return spaces


def _up_axis(scene: Element) -> str | None:
    direction, _, axis = scene.settings.axes.up.name.partition("_")
    return axis.lower() if direction == "POSITIVE" else None


def _material(material: Element, images: dict[tuple[str, str], ImageRecord]) -> MaterialRecord:
    """`images` keeps one record of each image for all materials, so that it is sent only once."""

    def files(texture: Element) -> Iterator[ImageRecord]:
        for each in all_held(texture.file_textures):  # a layered texture or a shader has several
            paths = each.relative_filename, each.absolute_filename
            if paths not in images or not any(paths):
                images[paths] = ImageRecord(*paths, each.content)
            if any(images[paths]):
                yield images[paths]

    base = material.pbr.base_color
    texture = held(base.texture)
    base_image = None if texture is None else next(files(texture), None)
    # In FBX a texture replaces the colour, where in a `Material` it is multiplied by it.
    color = tuple(base.value_vec4[:3]) if base.has_value and not base_image else _WHITE
    named = [image for use in material.textures for image in files(held(use.texture))]
    return MaterialRecord(material.name, color, base_image, named)


def _notes(scene: Element, placed: set[int]) -> Iterator[tuple[str, bool]]:
    yield from _left_out(scene)
    for mesh in all_held(scene.meshes):
        name = _name(mesh)
        if mesh.num_triangles and mesh.typed_id not in placed:
            yield f"its mesh {name!r} belongs to no node, and was left out", True
        if not mesh.num_triangles:
            yield f"its mesh {name!r} has no faces", False
        elif mesh.num_point_faces + mesh.num_line_faces:
            yield "its points and lines were left out", False
        if len(mesh.skin_deformers) > 1:
            yield f"its mesh {name!r} has several skins, and only the first was applied", False
        if len(mesh.cache_deformers):
            yield f"the geometry cache of its mesh {name!r} was not applied", False
        if mesh.subdivision_display_mode.name in ("HULL_AND_SMOOTH", "SMOOTH"):
            yield "its subdivision surfaces were read as their control meshes", False
    if len(scene.lod_groups):
        yield "all its levels of detail were read; the pattern lod=0 selects the finest", False
    if scene.settings.props.find_prop("UnitScaleFactor") is None:
        yield "it states no unit, so FBX's default, the centimetre, was assumed", False
    if scene.settings.axes.up.name.startswith("NEGATIVE"):
        yield "its up axis is a negative one, and was ignored", False
    for warning in scene.metadata.warnings:
        yield f"ufbx warns: {warning.description}", False


def _left_out(scene: Element) -> Iterator[tuple[str, bool]]:
    for field, (kind, has_surface) in _LEFT_OUT.items():
        for each in all_held(getattr(scene, field)):
            if has_surface:
                yield f"its {kind} {_name(each)!r} was left out; export it as a mesh", True
            else:
                yield f"its {kind} were left out", False
    for each in all_held(scene.unknowns):
        if each.type == "Geometry" or (each.type == "NodeAttribute" and each.sub_type == "Patch"):
            yield f"its geometry {each.name!r} of the kind {each.sub_type!r} was left out", True


def _name(geometry: Element) -> str:
    """Return the name of a geometry's first node, which is the one that its author knows."""
    name: str = held(geometry.instances[0]).name if len(geometry.instances) else geometry.name
    return name
