"""Flattening a file's node hierarchy into a scene of parts with world poses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from meshclash.files.building.materials import LoadedMaterial
from meshclash.files.building.patches import Patch
from meshclash.files.context import ReadContext
from meshclash.files.limits import Limits
from meshclash.files.units import unit_of_size, unit_symbol
from meshclash.kernel.arguments import pose_rank
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed
from meshclash.mesh.mesh import Mesh
from meshclash.scene.names import unique_names
from meshclash.scene.part import Part, Source
from meshclash.scene.scene import Scene

# A matrix whose M Mᵀ is this close to the identity is a rotation that was written with few digits.
# Below the second bound it is orthogonal to float64 precision already. trimesh has the same bounds.
_RIGID_TOLERANCE, _ALREADY_RIGID = 1e-5, 1e-13


@dataclass(eq=False)
class Node:
    """A node of a file's hierarchy. Its 4x4 `matrix` maps its space to its parent's.

    A node with several parents is instanced in each. A node without a name takes its parent's.
    """

    name: str = ""
    matrix: Floats | None = None
    mesh: Mesh | None = None
    children: list[Node] = field(default_factory=list)


class _SubtreeSize(NamedTuple):
    nodes: int
    faces: int
    depth: int


class _Instance(NamedTuple):
    names: tuple[str, ...]  # of the node and then its ancestors, leaving out unnamed ones
    mesh: Mesh
    pose: Floats


def build_scene(
    context: ReadContext,
    roots: Sequence[Node],
    units: str | float | None = None,
    *,
    qualify_names: bool = False,
) -> Scene:
    """Make a scene with a part for each instance of a node that has a mesh, depth first.

    `units` is the name of the file's unit, or its size in metres. If no named unit has that size,
    the scene is scaled to metres. A repeated name gets a number, as in `bolt_1`, or with
    `qualify_names` the names of its ancestors, as in `bolt@lid`.

    Raises `ValueError` for a cycle, for a hierarchy past the limits, or if there are no faces.
    """
    top = Node(children=list(roots))
    if units is None or isinstance(units, str):
        symbol = None if units is None else unit_symbol(units)
    elif not (symbol := unit_of_size(units)):
        symbol, top.matrix = "m", np.diag([units, units, units, 1.0])
    _enforce_limits(top, context.limits)
    instances = list(_instances(top))
    names = _part_names(instances, context.path.stem, qualify_names)
    scene, path = Scene(units=symbol), context.path.absolute()
    for name, (_, mesh, pose) in zip(names, instances):
        if not np.isfinite(pose).all():
            raise ValueError(f"the transform of {name!r} is not finite")
        rank = pose_rank(pose)
        if rank < 2:
            context.note(f"{name!r} is scaled to nothing, and was left out")
            continue
        if rank == 2:  # a part's pose must be invertible
            context.unpack(mesh.vertices.nbytes + mesh.faces.nbytes)
            mesh, pose = _baked(mesh, pose), np.eye(4)
        scene.add(Part(name, mesh, _snapped_to_rigid(pose), source=Source(path, name)))
        loaded = (each for each in mesh.materials if isinstance(each, LoadedMaterial))
        missing = [file for each in loaded for file in each.missing]
        if missing:
            context.missing_textures[name] = tuple(dict.fromkeys(missing))
    if not len(scene):
        raise ValueError("; ".join(["it holds no faces", *context.notes[:3]]))
    return scene


def _enforce_limits(top: Node, limits: Limits) -> None:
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
            own + sum(each.nodes for each in below),
            (0 if node.mesh is None else len(node.mesh.faces)) + sum(each.faces for each in below),
            own + max((each.depth for each in below), default=0),
        )
        limits.enforce("faces", size.faces)
        limits.enforce("nodes", size.nodes)
        limits.enforce("node_depth", size.depth)
        ancestors.remove(stack.pop()[0])


def _instances(top: Node) -> Iterator[_Instance]:
    stack: list[tuple[Node, tuple[str, ...], Floats]] = [(top, (), np.eye(4))]
    while stack:
        node, names, pose = stack.pop()
        names = (node.name, *names) if node.name else names
        pose = pose if node.matrix is None else pose @ node.matrix
        if node.mesh is not None and len(node.mesh.faces):
            yield _Instance(names, node.mesh, pose)
        stack += [(child, names, pose) for child in reversed(node.children)]


def _part_names(instances: list[_Instance], default: str, qualify: bool) -> list[str]:
    chains = [instance.names or (default,) for instance in instances]
    counts = Counter(chain[0] for chain in chains)
    return unique_names(
        ["@".join(chain) if qualify and counts[chain[0]] > 1 else chain[0] for chain in chains]
    )


def _snapped_to_rigid(pose: Floats) -> Floats:
    """Replace a nearly orthogonal linear part with the nearest orthogonal matrix, by SVD."""
    linear = pose[:3, :3]
    if not _ALREADY_RIGID < np.abs(linear @ linear.T - np.eye(3)).max() < _RIGID_TOLERANCE:
        return pose
    u, _, vt = np.linalg.svd(linear)
    snapped = pose.copy()
    snapped[:3, :3] = u @ vt
    return snapped


def _baked(mesh: Mesh, pose: Floats) -> Mesh:
    """Apply a flattening pose to the vertices. Normals need its inverse, so they are dropped."""
    kept = {name: getattr(mesh, name) for name in ("uv", "colors", "materials", "source_face")}
    patch = Patch(transformed(pose, mesh.vertices), mesh.faces, **kept)
    return replace(patch, face_material=mesh.face_material if mesh.materials else None).to_mesh()
