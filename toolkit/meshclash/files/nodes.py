"""From a file's tree of nodes to the parts of a scene."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from trimesh.transformations import fix_rigid

from meshclash.files.context import ReadContext
from meshclash.files.limits import Limits
from meshclash.files.names import unique_names
from meshclash.files.patches import Patch
from meshclash.files.textures import LoadedMaterial
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed
from meshclash.mesh.mesh import Mesh
from meshclash.scene.part import Part, Source
from meshclash.scene.scene import Scene

# As in trimesh, a pose this close to a rotation is a rotation that was written with few digits.
_ROUNDING = 1e-5


@dataclass(eq=False)
class Node:
    """A node that several others have as a child is an instance in each of them.

    One without a name goes by its parent's.
    """

    name: str = ""
    matrix: Floats | None = None
    mesh: Mesh | None = None
    children: list[Node] = field(default_factory=list)


class _Size(NamedTuple):
    nodes: int
    faces: int
    depth: int


class _Placed(NamedTuple):
    path: tuple[str, ...]
    mesh: Mesh
    pose: Floats


def build_scene(
    context: ReadContext, roots: Sequence[Node], units: str | None = None, *, qualify: bool = False
) -> Scene:
    """A part for each node with a mesh, depth first.

    With `qualify`, a name that repeats is followed by those of its assemblies: `bolt@lid`.
    """
    top = Node(children=list(roots))
    _enforce_limits(top, context.limits)
    placed = list(_placed(top))
    names = [each.path[0] if each.path else context.path.stem for each in placed]
    if qualify:
        counts = Counter(names)
        names = ["@".join(e.path) or n if counts[n] > 1 else n for n, e in zip(names, placed)]
    scene, path = Scene(units=units), context.path.absolute()
    for name, (_, mesh, pose) in zip(unique_names(names), placed):
        if not np.isfinite(pose).all():
            raise ValueError(f"the transform of {name!r} is not finite")
        rank = _rank(pose)
        if rank < 2:
            context.note(f"{name!r} is scaled to nothing, and was left out")
            continue
        if rank == 2:  # a pose must be invertible
            context.unpack(mesh.vertices.nbytes + mesh.faces.nbytes)
            mesh, pose = _flattened(mesh, pose), np.eye(4)
        scene.add(Part(name, mesh, fix_rigid(pose, _ROUNDING), source=Source(path, name)))
        loaded = (each for each in mesh.materials if isinstance(each, LoadedMaterial))
        missing = [file for each in loaded for file in each.missing]
        if missing:
            context.missing_textures[name] = tuple(dict.fromkeys(missing))
    if not len(scene):
        raise ValueError("; ".join(["it holds no faces", *context.notes[:3]]))
    return scene


def _enforce_limits(top: Node, limits: Limits) -> None:
    """Each node is measured once, so a few that stand for billions of instances cost nothing."""
    sizes: dict[Node, _Size] = {}
    open_nodes, stack = {top}, [(top, iter(top.children))]
    while stack:
        node, children = stack[-1]
        child = next((each for each in children if each not in sizes), None)
        if child in open_nodes:
            raise ValueError(f"its node tree has a cycle: {child.name!r} contains itself")
        if child is not None:
            limits.enforce("node_depth", len(stack))
            open_nodes.add(child)
            stack.append((child, iter(child.children)))
            continue
        below = [sizes[each] for each in node.children]
        own = int(node is not top)
        size = sizes[node] = _Size(
            own + sum(each.nodes for each in below),
            (0 if node.mesh is None else len(node.mesh.faces)) + sum(each.faces for each in below),
            own + max((each.depth for each in below), default=0),
        )
        limits.enforce("faces", size.faces)
        limits.enforce("nodes", size.nodes)
        limits.enforce("node_depth", size.depth)
        open_nodes.remove(stack.pop()[0])


def _placed(top: Node) -> Iterator[_Placed]:
    stack: list[tuple[Node, tuple[str, ...], Floats]] = [(top, (), np.eye(4))]
    while stack:
        node, path, pose = stack.pop()
        path = (node.name, *path) if node.name else path
        pose = pose if node.matrix is None else pose @ node.matrix
        if node.mesh is not None and len(node.mesh.faces):
            yield _Placed(path, node.mesh, pose)
        stack += [(child, path, pose) for child in reversed(node.children)]


def _rank(pose: Floats) -> int:
    largest = np.abs(pose[:3, :3]).max(axis=0)
    linear = pose[:3, :3] / np.where(largest > 0, largest, 1)
    return 3 if abs(np.linalg.det(linear)) > 1e-13 else min(2, int(np.linalg.matrix_rank(linear)))


def _flattened(mesh: Mesh, pose: Floats) -> Mesh:
    kept = {name: getattr(mesh, name) for name in ("uv", "colors", "materials", "source_face")}
    patch = Patch(transformed(pose, mesh.vertices), mesh.faces, **kept)
    return replace(patch, face_material=mesh.face_material if mesh.materials else None).mesh()
