"""The transforms of glTF nodes, of their GPU instances and of their skins' joints."""

from functools import cache, cached_property

import numpy as np

from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._deformation import trs_matrices, world_matrices
from meshclash.builtin.readers.gltf.accessors import read_accessor
from meshclash.builtin.readers.gltf.document import Gltf, Json, whole
from meshclash.builtin.readers.gltf.extensions import INSTANCING, RTC
from meshclash.builtin.readers.gltf.meshes import Skin
from meshclash.builtin.readers.gltf.precision import is_float32, translation_error

_TRS_DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class Transforms:
    """The matrices of a document's nodes, in arrays by the nodes' indices."""

    def __init__(self, gltf: Gltf) -> None:
        self._gltf = gltf
        self._nodes: list[Json] = gltf.document.get("nodes", [])
        self.parents = [-1] * len(self._nodes)
        for index, node in enumerate(self._nodes):
            for child in node.get("children", ()):
                self.parents[gltf.index("nodes", child)] = index
        self.local = _local_matrices(self._nodes)
        self.origin = _origin(gltf)
        self._instance_count = 0
        self.instances = cache(self._instances)

    def skin(self, index: int) -> Skin:
        """Return the matrices that take the vertices of a node's skinned mesh to the world."""
        gltf = self._gltf
        skin = gltf.item("skins", self._nodes[index]["skin"])
        matrices = self._world[[gltf.index("nodes", joint) for joint in skin["joints"]]]
        if "inverseBindMatrices" in skin:
            inverses = read_accessor(gltf, skin["inverseBindMatrices"], "inverseBindMatrices")
            if len(inverses) < len(matrices) or inverses.shape[1] != 16:
                raise ValueError("a skin has fewer inverse bind matrices than joints")
            matrices = matrices @ inverses[: len(matrices)].reshape(-1, 4, 4).swapaxes(1, 2)
        return Skin(matrices, self._world[index])

    def shift(self, index: int) -> float:
        """Return how far rounded translations may have moved a node's mesh, in the mesh's space.

        A node that moves several meshes is not counted, since it moves them all alike.
        """
        if (instances := self.instances(index)) is not None:
            shifts = translation_error(instances[:, :3, 3]) / _stretch(instances)
            return float(shifts[np.isfinite(shifts)].max(initial=0))
        shift, stretch = 0.0, 1.0
        while stretch := stretch * self._stretches[index]:
            shift += self._errors[index] / stretch
            index = self.parents[index]
            if index < 0 or "mesh" in self._nodes[index] or len(self._nodes[index]["children"]) > 1:
                break
        return shift

    @cached_property
    def _world(self) -> Floats:
        return world_matrices(self.local, self.parents)

    @cached_property
    def _stretches(self) -> list[float]:
        return list(map(float, _stretch(self.local)))

    @cached_property
    def _errors(self) -> list[float]:
        translations = self.local[:, :3, 3]
        if all(map(is_float32, np.unique(translations).tolist())):
            return list(map(float, translation_error(translations)))
        return [0.0] * len(translations)

    def _instances(self, index: int) -> Floats | None:
        """Return the matrices of a node's GPU instances, or `None` if it has no such list."""
        gltf, node = self._gltf, self._nodes[index]
        if not (instancing := node.get("extensions", {}).get(INSTANCING)):
            return None
        attributes, name = instancing["attributes"], node_label(node, index)
        counts = {whole(gltf.item("accessors", i)["count"], "count") for i in attributes.values()}
        if len(counts) != 1:
            raise ValueError(f"the attributes of the instances of {name!r} differ in their counts")
        (count,) = counts
        self._instance_count += count
        gltf.context.limits.enforce("nodes", self._instance_count)
        columns = []
        for key, default in _TRS_DEFAULTS.items():
            values = np.broadcast_to(default, (count, len(default)))
            if key.upper() in attributes:
                values = read_accessor(gltf, attributes[key.upper()], key.upper())
            if values.shape[1] != len(default):
                raise ValueError(f"the {key} of the instances of {name!r} is not valid")
            columns.append(values.astype(np.float64))
        return trs_matrices(*columns)


def node_label(node: Json, index: int) -> str:
    return str(node.get("name") or f"node {index}")


def _stretch(matrices: Floats) -> Floats:
    """Return the largest factor by which each matrix scales an axis."""
    largest: Floats = np.linalg.norm(matrices[:, :3, :3], axis=1).max(axis=1)
    return largest


def _local_matrices(nodes: list[Json]) -> Floats:
    trs = {
        key: np.tile(np.array(row, float), (len(nodes), 1)) for key, row in _TRS_DEFAULTS.items()
    }
    given = {}
    for index, node in enumerate(nodes):
        try:
            if "matrix" in node:
                given[index] = np.array(node["matrix"], np.float64).reshape(4, 4).T
                continue
            for key, rows in trs.items():
                if node.get(key) is not None:
                    rows[index] = np.reshape(node[key], rows.shape[1])
        except (ValueError, TypeError):
            raise ValueError(f"the transform of {node_label(node, index)!r} is not valid") from None
    matrices = trs_matrices(*trs.values())
    for index, matrix in given.items():
        matrices[index] = matrix
    return matrices


def _origin(gltf: Gltf) -> Floats:
    """Return the translation that CESIUM_RTC gives the whole scene."""
    matrix = np.eye(4)
    if rtc := gltf.document.get("extensions", {}).get(RTC):
        if len(rtc["center"]) != 3 or any(type(each) not in (int, float) for each in rtc["center"]):
            raise ValueError(f"its {RTC} centre is not three numbers")
        # The centre is in the globe's frame, where z is up. Cesium turns the model to match it.
        x, y, z = rtc["center"]
        matrix[:3, 3] = x, z, -y
        gltf.context.note(f"its {RTC} centre (x, y, z) was placed at (x, z, -y), as glTF has y up")
    return matrix
