"""Flattening a file's node hierarchy into a scene of parts with world poses."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from meshclash.files.building.animation import Animation, AnimationPlayer
from meshclash.files.building.materials import LoadedMaterial
from meshclash.files.building.node import Node
from meshclash.files.building.patches import Patch
from meshclash.files.context import ReadContext
from meshclash.files.limits import Limits
from meshclash.files.provenance import Body, PartKey
from meshclash.files.units import unit_of_size, unit_symbol
from meshclash.kernel.arguments import pose_rank
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed
from meshclash.mesh.mesh import Mesh
from meshclash.scene.animation.rig import Frame, Rig
from meshclash.scene.names import unique_names, unused_names
from meshclash.scene.part import BODY_OF, Part
from meshclash.scene.scene import Scene

# A matrix whose M Mᵀ is this close to the identity is a rotation that was written with few digits.
# Below the second bound it is orthogonal to float64 precision already. trimesh has the same bounds.
_RIGID_TOLERANCE, _ALREADY_RIGID = 1e-5, 1e-13
# Making a pose rigid may move a vertex by this share of the mesh's diagonal, which is a tenth of
# the default clash tolerance.
_NEGLIGIBLE_SHIFT = 1e-6


class _SubtreeSize(NamedTuple):
    nodes: int
    faces: int
    depth: int


class _Instance(NamedTuple):
    node: Node
    path: tuple[str, ...]  # from the top down, leaving out unnamed nodes
    pose: Floats
    metadata: Mapping[str, str]
    visible: bool


def build_scene(
    context: ReadContext,
    roots: Sequence[Node],
    units: str | float | None = None,
    *,
    up: str | None = None,
    display_units: str | None = None,
    qualify_names: bool = False,
    allow_empty: bool = False,
    animation: Animation | None = None,
) -> Scene:
    """Make a scene with a part for each instance of a node that has a mesh, depth first.

    `units` is the name of the coordinates' unit, or its size in metres. If no named unit has that
    size, the scene is scaled to metres. `display_units` is the unit that the file was written in,
    where that is another. `up` is "x", "y" or "z". A repeated name gets a number, as in `bolt_1`,
    or with `qualify_names` the names of its ancestors, as in `bolt@lid`. An `animation` gives
    the scene its clips.

    Raises `ValueError` for a cycle, for a hierarchy past the limits, or if there are no faces
    without `allow_empty`.
    """
    scale = None
    if units is None or isinstance(units, str):
        symbol = None if units is None else unit_symbol(units)
    elif not (symbol := unit_of_size(units)):
        symbol, scale = "m", np.diag([units, units, units, 1.0])
    flatten = partial(_flattened, scale=scale, qualify_names=qualify_names)
    parts = flatten(context, roots)
    scene = Scene(units=symbol)
    scene.up, scene.display_units = up, display_units and unit_symbol(display_units)
    for part in parts.values():
        scene.add(part)
        loaded = (each for each in part.mesh.materials if isinstance(each, LoadedMaterial))
        if missing := [file for each in loaded for file in each.missing]:
            context.missing_textures[part.name] = tuple(dict.fromkeys(missing))
    if not (len(scene) or allow_empty):
        raise ValueError("; ".join(["it holds no faces", *context.notes[:3]]))
    if animation is not None:
        player = AnimationPlayer(context, animation, flatten, Frame(parts))
        rig = Rig(player, player.rest, {part.name: key for key, part in parts.items()})
        scene._info = replace(scene._info, rigs=(rig,))
    return scene


def _flattened(
    context: ReadContext, roots: Sequence[Node], scale: Floats | None, qualify_names: bool
) -> dict[Hashable, Part]:
    """Return the parts by keys that outlast a frame: each path, and how often it came before."""
    top = Node(matrix=scale, children=list(roots))
    _enforce_limits(top, context.limits, context.options.split)
    instances = list(_instances(top, context.path.stem))
    parts: dict[Hashable, Part] = {}
    repeats: dict[tuple[str, ...], int] = {}
    for name, instance in _split(context, instances, _part_names(instances, qualify_names)):
        repeat = repeats[instance.path] = repeats.get(instance.path, -1) + 1
        if part := _part(context, name, instance):
            parts[instance.path, repeat] = part
    return parts


def _enforce_limits(top: Node, limits: Limits, split: bool) -> None:
    """Check the hierarchy for cycles and against the limits, before its instances are expanded.

    Each node is measured once, in post-order, however many instances of it there are.
    """
    sizes: dict[Node, _SubtreeSize] = {}
    ancestors, stack = {top}, [(top, iter(top.children))]
    while stack:
        node, children = stack[-1]
        child = next((each for each in children if each not in sizes), None)
        if child in ancestors:
            raise ValueError(f"its node tree has a cycle: {child.name!r} contains itself")
        if child is not None:
            limits.enforce("node_depth", len(stack))
            ancestors.add(child)
            stack.append((child, iter(child.children)))
            continue
        below = [sizes[each] for each in node.children]
        own = int(node is not top)
        size = sizes[node] = _SubtreeSize(
            own + (len(node.bodies) if split else 0) + sum(each.nodes for each in below),
            (0 if node.mesh is None else len(node.mesh.faces)) + sum(each.faces for each in below),
            own + max((each.depth for each in below), default=0),
        )
        limits.enforce("faces", size.faces)
        limits.enforce("nodes", size.nodes)
        limits.enforce("node_depth", size.depth)
        ancestors.remove(stack.pop()[0])


def _instances(top: Node, default_name: str) -> Iterator[_Instance]:
    root = _below(_Instance(top, (), np.eye(4), {}, True), top)
    stack = [root]
    while stack:
        instance = stack.pop()
        if _has_faces(instance.node):
            yield instance if instance.path else instance._replace(path=(default_name,))
        for child in reversed(instance.node.children):
            stack.append(
                _below(instance._replace(pose=root.pose) if child.absolute else instance, child)
            )


def _below(parent: _Instance, node: Node) -> _Instance:
    return _Instance(
        node,
        (*parent.path, node.name) if node.name else parent.path,
        parent.pose if node.matrix is None else parent.pose @ node.matrix,
        node.metadata if node.name else {**parent.metadata, **node.metadata},
        parent.visible and bool(node.visible),
    )


def _has_faces(node: Node) -> bool:
    return node.mesh is not None and len(node.mesh.faces) > 0


def _part_names(instances: list[_Instance], qualify: bool) -> list[str]:
    paths = [instance.path for instance in instances]
    counts = Counter(path[-1] for path in paths)
    return unique_names(
        ["@".join(path[::-1]) if qualify and counts[path[-1]] > 1 else path[-1] for path in paths]
    )


def _split(
    context: ReadContext, instances: list[_Instance], names: list[str]
) -> Iterator[tuple[str, _Instance]]:
    """Yield the named instances, with each one's bodies in its place under the option `split`.

    No body takes the name of an unsplit part, so those names mean the same with or without it.
    """
    bodies = [_bodies(*each) if context.options.split else [] for each in zip(instances, names)]
    body_names = iter(unused_names([body.path[-1] for own in bodies for body in own], names))
    for name, instance, own in zip(names, instances, bodies):
        if not own:
            yield name, instance
        for body in own:
            body_name = next(body_names)
            context._bodies[body_name] = Body(PartKey(name, body.path[-1]), body.node.matrix)
            yield body_name, body


def _bodies(whole: _Instance, name: str) -> list[_Instance]:
    """Return the instance's bodies. Each has a path, and an id, that differs from its siblings'."""
    nodes = [node for node in whole.node.bodies if _has_faces(node)]
    if len(nodes) < 2:
        return []
    own_names = [node.name or f"{whole.path[-1]}.{n}" for n, node in enumerate(nodes, 1)]
    bodies = []
    for node, own_name in zip(nodes, unique_names(own_names)):
        derived = {"id": f"{whole.metadata['id']}/{own_name}"} if "id" in whole.metadata else {}
        metadata = {**whole.metadata, **derived, **node.metadata, BODY_OF: name}
        bodies.append(_below(whole, node)._replace(path=(*whole.path, own_name), metadata=metadata))
    return bodies


def _part(context: ReadContext, name: str, instance: _Instance) -> Part | None:
    node, path, pose, metadata, visible = instance
    mesh = cast(Mesh, node.mesh)
    if not np.isfinite(pose).all():
        raise ValueError(f"the transform of {name!r} is not finite")
    rank = pose_rank(pose)
    if rank < 2:
        context.note(f"{name!r} is scaled to nothing, and was left out")
        return None
    if rank == 2:  # a part's pose must be invertible
        context.unpack(mesh.vertices.nbytes + mesh.faces.nbytes)
        mesh, pose = _baked(mesh, pose), np.eye(4)
        if name in context._bodies:
            context._bodies[name] = context._bodies[name]._replace(offset=None)
    pose = _snapped_to_rigid(pose, mesh)
    return Part(name, mesh, pose, visible=visible, path=path, metadata=metadata)


def _snapped_to_rigid(pose: Floats, mesh: Mesh) -> Floats:
    """Replace a nearly orthogonal linear part with the nearest orthogonal matrix, by SVD.

    The pose is kept if that could change a verdict, as a map's scale factor far from the origin.
    """
    linear = pose[:3, :3]
    if not _ALREADY_RIGID < np.abs(linear @ linear.T - np.eye(3)).max() < _RIGID_TOLERANCE:
        return pose
    u, _, vt = np.linalg.svd(linear)
    snapped = pose.copy()
    snapped[:3, :3] = u @ vt
    shift = np.abs(snapped - pose)[:3, :3] @ np.abs(mesh.bounds).max(axis=0)
    diagonal = math.dist(*mesh.bounds)
    return snapped if math.hypot(*shift) <= _NEGLIGIBLE_SHIFT * diagonal else pose


def _baked(mesh: Mesh, pose: Floats) -> Mesh:
    """Apply a flattening pose to the vertices. Normals need its inverse, so they are dropped."""
    kept = {name: getattr(mesh, name) for name in ("uv", "colors", "materials", "source_face")}
    patch = Patch(transformed(pose, mesh.vertices), mesh.faces, **kept)
    patch = replace(patch, precision=mesh.precision * float(np.linalg.norm(pose[:3, :3], 2)))
    return replace(patch, face_material=mesh.face_material if mesh.materials else None).to_mesh()
