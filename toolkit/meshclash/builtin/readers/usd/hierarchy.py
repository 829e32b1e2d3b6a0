"""The nodes of a USD stage, at rest or in a frame."""

from typing import NamedTuple

import numpy as np

from meshclash import Mesh
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.usd import shapes
from meshclash.builtin.readers.usd.meshes import Meshes
from meshclash.builtin.readers.usd.records import Prim, Shape, Stage
from meshclash.plugins import Node, ReadContext, build_scene, unit_factor


def root_nodes(
    context: ReadContext, stage: Stage, meshes: Meshes, polygon_meshes: list[Mesh], unit: float
) -> list[Node]:
    """Convert the stage's prims. `unit` is in metres."""
    hierarchy = _Hierarchy(context, meshes, polygon_meshes, unit)
    return [hierarchy.node(prim, _Place()) for prim in stage.roots]


class _Place(NamedTuple):
    """Where a prim's parent is: its id, the matrices down to it, and its rigid body's id."""

    id: str = ""
    matrices: tuple[Floats, ...] = ()
    rigid_body: str = ""

    def below(self, name: str, matrix: Floats | None) -> "_Place":
        matrices = self.matrices if matrix is None else (*self.matrices, matrix)
        return _Place(f"{self.id}/{name}", matrices, self.rigid_body)


class _Hierarchy:
    """Makes a node for each instance of a prim, because each has its own id."""

    def __init__(
        self, context: ReadContext, meshes: Meshes, polygon_meshes: list[Mesh], unit: float
    ) -> None:
        self._meshes, self._polygon_meshes, self._unit = meshes, polygon_meshes, unit
        scene_unit = build_scene(context, [], unit, allow_empty=True).units or "m"
        wanted = context.options.chord_error_in(scene_unit)
        self._chord_error = wanted and wanted * unit_factor(scene_unit, "m")  # in metres

    def node(self, prim: Prim, parent: _Place) -> Node:
        above = parent._replace(matrices=()) if prim.resets_matrix else parent
        place = above.below(prim.name, prim.matrix)
        if prim.is_rigid_body:
            place = place._replace(rigid_body=place.id)
        node = Node(prim.name, prim.matrix, absolute=prim.resets_matrix)
        if prim.geometry is not None:
            self._add_geometry(node, prim, prim.geometry, place)
        for child in prim.children:
            node.children.append(self.node(child, place))
        if prim.instances:
            prototypes, choices, ids, matrices = prim.instances
            for choice, name, matrix in zip(choices.tolist(), map(str, ids.tolist()), matrices):
                if prototype := prototypes[choice]:
                    copy = self.node(prototype, place.below(name, matrix))
                    node.children.append(Node(name, matrix, children=[copy]))
        return node

    def _add_geometry(self, node: Node, prim: Prim, geometry: Shape | int, place: _Place) -> None:
        metadata = {"id": place.id, **(prim.metadata or {})}
        if place.rigid_body:
            metadata["rigid_body"] = place.rigid_body
        if isinstance(geometry, Shape):
            mesh, error = self._tessellated(geometry, place.below("", prim.skin_matrix))
            metadata["chord_error"] = f"{error * 1e3:.3g}mm"
        else:
            mesh = self._polygon_meshes[geometry]
        if prim.skin_matrix is None and prim.is_drawn:
            node.mesh, node.metadata = mesh, metadata
        else:  # the prim's children take neither the skin's matrix nor the hiding
            holder = Node("", prim.skin_matrix, mesh, metadata=metadata, visible=prim.is_drawn)
            node.children.append(holder)

    def _tessellated(self, shape: Shape, place: _Place) -> tuple[Mesh, float]:
        """Return a shape's mesh, and its chord error in metres where it is placed."""
        linear = np.eye(3)
        for matrix in place.matrices:
            linear = linear @ matrix[:3, :3]
        scale = self._unit * float(np.linalg.norm(np.nan_to_num(linear), 2))
        segments = shapes.DEFAULT_SEGMENTS
        if self._chord_error and scale:
            segments = shapes.segments_for(shape, self._chord_error / scale)
        return self._meshes.of_shape(shape, segments), scale * shapes.chord_error(shape, segments)
