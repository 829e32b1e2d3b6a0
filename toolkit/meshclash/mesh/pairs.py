"""Queries between two shapes."""

from numpy.typing import ArrayLike

from meshclash.bvh.pairing import pairs_between
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_poses, broadcast
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.mesh import Mesh


def contacts(
    mesh_a: Mesh, mesh_b: Mesh, pose_a: ArrayLike | None = None, pose_b: ArrayLike | None = None
) -> Contacts:
    """Exactly the pairs of faces, one from each mesh, that share a point. Poses may be stacks."""
    for name, mesh in {"mesh_a": mesh_a, "mesh_b": mesh_b}.items():
        if not isinstance(mesh, Mesh):
            raise ArgumentError(f"{name} must be a Mesh, not {type(mesh).__name__}")
    stacks = {"pose_a": (as_poses(pose_a, "pose_a"), 2), "pose_b": (as_poses(pose_b, "pose_b"), 2)}
    poses_a, poses_b = (poses.copy() for poses in broadcast(**stacks)[1])
    found = pairs_between(mesh_a.bvh._handle, mesh_b.bvh._handle, poses_a, poses_b)
    return Contacts(found, posed(mesh_a, poses_a), posed(mesh_b, poses_b))
