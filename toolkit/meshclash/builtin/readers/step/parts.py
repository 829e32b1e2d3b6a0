"""Making a product's mesh from its bodies, and the parts that it falls into under `split`."""

from dataclasses import replace

import numpy as np

from meshclash import Mesh
from meshclash.builtin.readers.step.bodies import Body
from meshclash.builtin.readers.step.facets import touching_groups
from meshclash.builtin.readers.step.tessellation import Tessellation
from meshclash.plugins import Node, Patch, ReadContext


class PartMaker:
    """Makes nodes of bodies. A body that is used in several places has one `Mesh`."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._meshes: dict[Tessellation, Mesh] = {}

    def node(self, bodies: list[Body]) -> Node:
        """Return a node whose mesh has all the bodies."""
        node = self._joined("", bodies)
        groups = _separate(bodies) if self._context.options.split and len(bodies) > 1 else []
        if len(groups) > 1:
            for group in groups:
                name = group[0].name
                if len(group) == 1:  # its placement becomes the part's pose
                    body = self._joined(name, [replace(group[0], matrix=None)])
                    node.bodies.append(replace(body, matrix=group[0].matrix))
                else:
                    node.bodies.append(self._joined(name, group))
        return node

    def _joined(self, name: str, bodies: list[Body]) -> Node:
        if len(bodies) == 1 and bodies[0].matrix is None:
            if (key := bodies[0].tessellation) not in self._meshes:
                self._meshes[key] = _patch(bodies[0]).to_mesh()
            mesh = self._meshes[key]
        else:
            mesh = Patch.join([_placed(body) for body in bodies]).to_mesh()
        chord_error = max(body.tessellation.chord_error * _scale(body) for body in bodies)
        return Node(name, mesh=mesh, metadata={"chord_error": f"{chord_error * 1e3:.3g}mm"})


def _separate(bodies: list[Body]) -> list[list[Body]]:
    """Group the bodies into parts: each solid, and each set of surfaces that are joined.

    Some exporters write each face of a closed skin as a body. Apart, they would have no inside.
    """
    surfaces = [body for body in bodies if not body.is_solid]
    labels = touching_groups([_placed(body) for body in surfaces]).tolist() if surfaces else []
    label_of = dict(zip(surfaces, labels))
    groups: dict[object, list[Body]] = {}
    for body in bodies:
        groups.setdefault(label_of.get(body, body), []).append(body)
    return list(groups.values())


def _patch(body: Body) -> Patch:
    assert body.tessellation.patch is not None
    return body.tessellation.patch


def _scale(body: Body) -> float:
    return 1.0 if body.matrix is None else float(np.linalg.norm(body.matrix[:3, 0]))


def _placed(body: Body) -> Patch:
    """Return the body's triangles in its product's frame. Its matrix is a similarity."""
    patch = _patch(body)
    if body.matrix is None:
        return patch
    assert patch.normals is not None and patch.precision is not None
    linear, scale = body.matrix[:3, :3], _scale(body)
    return replace(
        patch,
        vertices=patch.vertices @ linear.T + body.matrix[:3, 3],
        faces=patch.faces if np.linalg.det(linear) > 0 else patch.faces[:, ::-1],
        normals=patch.normals @ linear.T / scale,
        precision=patch.precision * scale,
    )
