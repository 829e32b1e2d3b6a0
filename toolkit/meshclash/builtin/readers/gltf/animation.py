"""The clips of a glTF file. A frame is the document with its nodes' animated values in place."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from meshclash import Clip
from meshclash.builtin.readers.gltf.channels import Channel, key_times, read_channels
from meshclash.builtin.readers.gltf.document import Gltf, Json
from meshclash.builtin.readers.gltf.json_types import naming_wrong_types
from meshclash.builtin.readers.gltf.meshes import MeshCache
from meshclash.plugins import Node, ReadContext


class GltfAnimation:
    """`meshes` are those at rest, and `read_nodes` converts a document that has been changed."""

    def __init__(
        self, gltf: Gltf, meshes: MeshCache, read_nodes: Callable[[Gltf, MeshCache], list[Node]]
    ) -> None:
        self._gltf, self._meshes, self._read_nodes = gltf, meshes, read_nodes
        self._channels: dict[int, list[Channel]] = {}
        gltf.context = ReadContext(gltf.context.path)  # let go of the callbacks of loading

    def clips(self, context: ReadContext) -> list[Clip]:
        gltf = self._gltf.for_frame(context)
        with naming_wrong_types(gltf.document):
            return [_clip(gltf, animation) for animation in gltf.document["animations"]]

    def nodes(self, context: ReadContext, clip: int, time: float) -> list[Node]:
        with naming_wrong_types(self._gltf.document):
            return self._nodes(context, clip, time)

    def _nodes(self, context: ReadContext, clip: int, time: float) -> list[Node]:
        gltf = self._gltf.for_frame(context)
        if (channels := self._channels.get(clip)) is None:
            channels = list(read_channels(gltf, gltf.item("animations", clip)))
            if not context.notes:  # each frame must repeat them
                self._channels[clip] = channels
        nodes = gltf.document["nodes"] = list(gltf.document["nodes"])
        for channel in channels:
            node = nodes[channel.node] = nodes[channel.node] | {
                channel.path: channel.at(time).tolist()
            }
            if channel.path != "weights" and "matrix" in node:
                _split_matrix(node)
        return self._read_nodes(gltf, dict(self._meshes))


def _clip(gltf: Gltf, animation: Json) -> Clip:
    """A damaged animation is listed with no duration, and says what is wrong when it is played."""
    name, times = "", np.zeros(0)
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        name = str(animation.get("name") or "")
        inputs = {sampler["input"] for sampler in animation["samplers"]}
        times = np.unique(np.concatenate([key_times(gltf, index) for index in inputs]))
    return Clip(name, times.max(initial=0), tuple(times.tolist()))


def _split_matrix(node: Json) -> None:
    """glTF forbids a matrix on an animated node, but some programs write one all the same."""
    from trimesh.transformations import quaternion_from_matrix

    matrix = np.array(node.pop("matrix"), np.float64).reshape(4, 4).T
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    scale[0] *= -1 if np.linalg.det(matrix) < 0 else 1
    rotation = np.eye(4)
    rotation[:3, :3] = matrix[:3, :3] / np.where(scale, scale, 1)
    w, x, y, z = quaternion_from_matrix(rotation)
    for path, value in ("translation", matrix[:3, 3]), ("rotation", (x, y, z, w)), ("scale", scale):
        node.setdefault(path, value)
