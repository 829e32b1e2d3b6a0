"""Find where one part runs into another that it touches all along, as a drawer hits a stop.

The proof needs a gap. Shrinking one part a little makes one, and the first contact of the shrunk
part is a time worth judging. This is a search, not a proof: a sheet has no inside to shrink into.
"""

from dataclasses import replace

import numpy as np

from meshclash.kernel.transforms import transformed
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.solid import solid_of
from meshclash.scene.part import Part
from meshclash.validation.motion.joint_path import JointPath

# Face normals that differ by less than about this many radians count as one plane at a vertex.
_COPLANAR = 0.03


def with_part_shrunk(path: JointPath, inset: float) -> JointPath:
    """Shrink the part that has the fewest faces."""
    simplest = min(path.scene, key=lambda part: len(part.mesh.faces))
    parts = [_shrunk(part, inset) if part is simplest else part for part in path.scene]
    return replace(path, scene=path.scene.with_parts(parts))


def _shrunk(part: Part, inset: float) -> Part:
    """Move each vertex, by least squares, so that the faces round it sink by `inset`."""
    solid = solid_of(part.mesh)
    points, welded = np.unique(solid.boundary.vertices, axis=0, return_inverse=True)
    mesh = Mesh(transformed(part.pose, points), welded.ravel()[solid.boundary.faces])
    middles, normals = mesh.vertices[mesh.faces].mean(axis=1), mesh.face_normals
    # The mesh may be inside out or mirrored, so each face is asked on which side the solid lies.
    probes = np.vstack([middles + inset * normals, middles - inset * normals])
    inside = solid.material.contains(transformed(np.linalg.inv(part.pose), probes))
    ahead, behind = np.reshape(inside, (2, -1)).astype(float)
    inward = normals * (ahead - behind)[:, None]
    planes, pull = np.zeros((len(points), 3, 3)), np.zeros((len(points), 3))
    np.add.at(planes, mesh.faces, (inward[:, :, None] * inward[:, None, :])[:, None])
    np.add.at(pull, mesh.faces, inward[:, None])
    inverses = np.linalg.pinv(planes, _COPLANAR**2, hermitian=True)
    moved = mesh.vertices + inset * np.einsum("nij,nj->ni", inverses, pull)
    return replace(part, mesh=Mesh(moved, mesh.faces), pose=np.eye(4), source=None)
