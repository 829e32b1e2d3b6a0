"""The nodes of an FBX file, at rest or in a frame."""

from collections.abc import Mapping, Sequence

from meshclash import Mesh
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.fbx.records import NodeRecord
from meshclash.builtin.readers.gltf.metadata import with_unique_ids
from meshclash.plugins import Node


def root_nodes(
    records: Sequence[NodeRecord], poses: Floats, meshes: Mapping[int, Mesh]
) -> list[Node]:
    """Build the hierarchy. Poses are absolute, as FBX has several ways to inherit a scale."""
    top, nodes = Node(), [Node(record.name) for record in records]
    metadata = with_unique_ids([record.metadata for record in records])
    for index, (record, node) in enumerate(zip(records, nodes)):
        (top if record.parent is None else nodes[record.parent]).children.append(node)
        if record.mesh is None:
            continue
        if not record.visible:  # a hidden `Node` would hide children that the file shows
            node.children.append(node := Node(visible=False))
        node.mesh, node.metadata = meshes[index], metadata[index]
        node.matrix, node.absolute = poses[index], True
    return top.children
