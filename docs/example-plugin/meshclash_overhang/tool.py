"""The tool `lay-flat`."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from meshclash.editor import Command, Move, PointerEvent, SetStatus, Tool, ToolContext, transformed


class LayFlat(Tool):
    name = "lay-flat"
    key = "l"
    help = "Click a face to turn it down, and stand its part on z = 0."

    def handle(self, context: ToolContext) -> Iterator[Command]:
        event = context.event
        if isinstance(event, PointerEvent) and event.action == "click" and (hit := context.pick()):
            part = context.scene[hit.part]
            rotation = np.eye(4)
            rotation[:3, :3] = Rotation.align_vectors([(0, 0, -1)], [hit.normal])[0].as_matrix()
            pose = rotation @ part.pose
            world = transformed(pose, part.mesh.vertices[part.mesh.faces]).reshape(-1, 3)
            low, high = world.min(axis=0), world.max(axis=0)
            pose[:2, 3] += (part.bounds.mean(axis=0) - (low + high) / 2)[:2]
            pose[2, 3] -= low[2]
            yield Move({part.name: pose})
            yield SetStatus(f"{part.name} is now {context.length(high[2] - low[2])} tall")
