"""The clips of an FBX file, which it calls takes or animation stacks. ufbx evaluates them."""

from dataclasses import dataclass, field

from meshclash import Clip, Mesh
from meshclash.builtin.readers._arrays import Array
from meshclash.builtin.readers.fbx import playback
from meshclash.builtin.readers.fbx.hierarchy import root_nodes
from meshclash.builtin.readers.fbx.records import NodeRecord, TakeRecord
from meshclash.plugins import Node, ReadContext, run_isolated


@dataclass
class FbxAnimation:
    content: bytes
    seconds: float  # the time that ufbx gets for a call
    records: list[NodeRecord]
    meshes: dict[int, Mesh]  # at rest, by node
    originals: dict[int, Array]  # by the file's mesh, as in `MeshRecord`
    _takes: list[TakeRecord] = field(default_factory=list)

    def clips(self, context: ReadContext) -> list[Clip]:
        self._takes = run_isolated(
            playback.takes, self.content, library="ufbx", seconds=self.seconds
        )
        return [
            Clip(take.name, take.end - take.start, tuple(t - take.start for t in take.key_times))
            for take in self._takes
        ]

    def nodes(self, context: ReadContext, clip: int, time: float) -> list[Node]:
        take = self._takes[clip]
        arguments = self.content, take.stack, take.start + time
        frame = run_isolated(playback.frame, *arguments, library="ufbx", seconds=self.seconds)
        numbers = {mesh: self.records[index].mesh for index, mesh in self.meshes.items()}
        deformed = {
            mesh: mesh.with_vertices(
                frame.vertices[number][self.originals[number]], precision=mesh.precision
            )
            for mesh, number in numbers.items()
            if number is not None and number in frame.vertices
        }
        records = [each._replace(visible=shown) for each, shown in zip(self.records, frame.visible)]
        meshes = {index: deformed.get(mesh, mesh) for index, mesh in self.meshes.items()}
        return root_nodes(records, frame.poses, meshes)
