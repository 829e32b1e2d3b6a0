"""Animated glTF files of pyramids, and measures of a posed scene."""

import numpy as np

from files.writers import Gltf


class Animated(Gltf):
    """The pyramid in a node for each of `nodes`, which are keyword arguments by name."""

    def __init__(self, **nodes):
        super().__init__()
        listed = [{"name": name, "mesh": 0} | node for name, node in nodes.items()]
        children = {child for node in listed for child in node.get("children", ())}
        roots = [index for index in range(len(listed)) if index not in children]
        self.document |= {"nodes": listed, "scenes": [{"nodes": roots}], "animations": []}

    def channel(self, node, path, times, values, interpolation="LINEAR", clip="move"):
        clips = self.document["animations"]
        if not (found := next((each for each in clips if each["name"] == clip), None)):
            clips.append(found := {"name": clip, "channels": [], "samplers": []})
        keys = {"input": self.accessor(np.reshape(times, (-1, 1))), "output": self.accessor(values)}
        target = {"node": node, "path": path}
        found["channels"].append({"sampler": len(found["samplers"]), "target": target})
        found["samplers"].append(keys | {"interpolation": interpolation})
        return self

    def saved(self, folder, name="a.glb"):
        (folder / name).write_bytes(self.binary())
        return folder / name


def world_vertices(part):
    return part.mesh.vertices @ part.pose[:3, :3].T + part.pose[:3, 3]


def area_and_extents(scene):
    corners = np.concatenate([world_vertices(part)[part.mesh.faces] for part in scene])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return np.linalg.norm(normals, axis=1).sum() / 2, np.sort(np.ptp(corners, axis=(0, 1)))
