"""The node, of which a reader builds a file's hierarchy."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from meshclash.kernel.arrays import Floats
from meshclash.mesh.mesh import Mesh


@dataclass(eq=False)
class Node:
    """A node of a file's hierarchy. Its 4x4 `matrix` maps its space to its parent's.

    A node with several parents is instanced in each. A node without a name takes its parent's name
    and metadata. A node that is not `visible` hides everything below it. The matrix of an
    `absolute` node maps to the file's world space, whatever its ancestors' matrices are.

    `bodies` are the nodes that the mesh falls into under the option `split`, in this node's space.
    They must hold all of its geometry. Fewer than two are ignored.
    """

    name: str = ""
    matrix: Floats | None = None
    mesh: Mesh | None = None
    children: list[Node] = field(default_factory=list)
    metadata: Mapping[str, str] = field(default_factory=dict)
    visible: bool = True
    bodies: list[Node] = field(default_factory=list)
    absolute: bool = False
