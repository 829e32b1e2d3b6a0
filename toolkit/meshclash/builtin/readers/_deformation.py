"""Posing a mesh by node transforms, morph targets and a skin, for any format.

A reader morphs the rest vertices first, and then skins the result. Matrices act on column vectors.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from meshclash.builtin.readers._arrays import Array, Floats, Ints


def trs_matrices(translation: Array, rotation: Array, scale: Array) -> Floats:
    """Return the 4x4 matrices that scale, then rotate, then translate. Leading axes broadcast.

    `rotation` is a quaternion (x, y, z, w) of any length; a zero one is taken for no rotation.
    """
    squared = np.square(rotation, dtype=np.float64).sum(axis=-1, keepdims=True)
    scaled = rotation * np.sqrt(2 / np.where(squared > 0, squared, 1))
    x, y, z, w = np.moveaxis(scaled, -1, 0)
    rows = [
        [1 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 1 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 1 - x * x - y * y],
    ]
    linear = np.moveaxis(np.array(rows), (0, 1), (-2, -1)) * scale[..., None, :]
    matrices = np.zeros((*np.broadcast_shapes(linear.shape[:-2], translation.shape[:-1]), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, translation, 1
    return matrices


def world_matrices(local: Floats, parents: Sequence[int]) -> Floats:
    """Compose each node's matrix with those of its ancestors. A root's parent is -1.

    Raises `ValueError` if a node is its own ancestor.
    """
    world, above = local.copy(), np.array(parents, np.int64)
    # Pointer jumping: each round doubles the number of ancestors that a matrix includes.
    for _ in range(len(local).bit_length() + 1):
        if not len(open_nodes := np.flatnonzero(above >= 0)):
            return world
        world[open_nodes] = world[above[open_nodes]] @ world[open_nodes]
        above[open_nodes] = above[above[open_nodes]]
    raise ValueError("its node tree has a cycle")


def morphed(rest: Array, targets: Iterable[Array], weights: Iterable[float]) -> Floats:
    """Add each target's displacements, times its weight, to the rest positions or normals."""
    result = rest.astype(np.float64)
    for displacements, weight in zip(targets, weights):
        if displacements.shape != rest.shape:
            raise ValueError("a morph target and its mesh differ in their number of vertices")
        result += np.float64(weight) * displacements
    return result


@dataclass(frozen=True, eq=False)
class Influences:
    """For each vertex, a row of the joints that move it and a row of their weights.

    The weights need not sum to 1. A vertex with no weight at all follows its first joint.
    """

    joints: Ints
    weights: Array

    def blend(self, joint_matrices: Floats) -> Floats:
        """Return each vertex's 3x4 matrix, by linear blend skinning.

        A joint's matrix is its world matrix times its inverse bind matrix.
        """
        weights = self.weights.astype(np.float64)
        weights[~weights.any(axis=1), 0] = 1
        weights /= weights.sum(axis=1, keepdims=True)
        joints = np.where(weights == 0, 0, self.joints)  # an unused slot may hold any number
        if np.any((joints < 0) | (joints >= len(joint_matrices))):
            raise ValueError(f"a vertex names a joint beyond the {len(joint_matrices)} of its skin")
        blended = np.zeros((len(joints), 3, 4))
        for joint, weight in zip(joints.T, weights.T):
            blended += weight[:, None, None] * joint_matrices[joint, :3]
        return blended


def skinned_points(points: Array, blended: Floats) -> Floats:
    """Move each point by its matrix from `Influences.blend`."""
    moved: Floats = np.einsum("nij,nj->ni", blended[:, :, :3], points) + blended[:, :, 3]
    return moved


def skinned_normals(normals: Array, blended: Floats) -> Floats:
    """Turn each normal by the inverse transpose of its matrix. An outward one stays outward."""
    linear = blended[:, :, :3]
    # The cofactor matrix is the inverse transpose times the determinant, and always exists.
    cofactors = np.cross(np.roll(linear, -1, axis=1), np.roll(linear, -2, axis=1))
    turned = np.einsum("nij,nj->ni", cofactors, normals)
    return unit_vectors(np.where(np.linalg.det(linear)[:, None] < 0, -turned, turned))


def unit_vectors(vectors: Floats) -> Floats:
    """Scale each row to length 1. A zero row stays zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    units: Floats = vectors / np.where(lengths > 0, lengths, 1)
    return units
