"""The overlap of two parts as a mesh, from manifold3d's boolean intersection.

The booleans are done in a frame whose origin is near the overlap. manifold3d's precision is
relative to the largest coordinate, so far from the origin it would lose the overlap.
"""

import atexit
from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np
from manifold3d import Manifold, Mesh64, OpType

from meshclash.kernel.arrays import Floats, Indices
from meshclash.kernel.transforms import transformed
from meshclash.mesh.faces import normalised, unit_normals
from meshclash.mesh.measures import measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.patches import capped, renumbered, sums_by
from meshclash.mesh.solid.solid import solid_of
from meshclash.scene.part import Part

# Shrinking moves a vertex by at most this many times the distance. A sharp tip would need more.
_MAX_SHIFT = 3.0

# These are not kept on the meshes, since manifold3d prints a warning for each that is left at exit.
_converted: WeakKeyDictionary[Mesh, dict[object, Manifold]] = WeakKeyDictionary()
atexit.register(_converted.clear)


def is_closed(part: Part) -> bool:
    solid = solid_of(part.mesh)
    return not solid.is_sheet and solid.material._interior.is_closed


def overlap_volume(a: Part, b: Part, origin: Floats, *, hull: bool) -> float:
    """Return the volume that two closed parts share, or that their convex hulls do."""
    first, second = (_placed(part, origin, _hull if hull else _union) for part in (a, b))
    return max(float((first ^ second).volume()), 0.0)


def overlap_mesh(a: Part, b: Part, origin: Floats, shrink: float) -> Mesh:
    """Return the overlap of two solids, relative to `origin`. Any holes are closed first.

    One part is shrunk by the given distance. Otherwise the film where two faces touch within
    rounding would join overlaps that are separate.
    """
    first, second = sorted((_placed(part, origin, _union) for part in (a, b)), key=Manifold.num_tri)
    overlap = (first.warp_batch(lambda points: _shrunk(first, points, shrink)) ^ second).to_mesh64()
    return Mesh(overlap.vert_properties[:, :3], overlap.tri_verts)


def _shrunk(solid: Manifold, points: Floats, distance: float) -> Floats:
    """Move each vertex against its angle-weighted normal, until its faces have all moved enough."""
    mesh = solid.to_mesh64()
    faces = np.asarray(mesh.tri_verts, np.int32)
    triangles, corners = np.asarray(mesh.vert_properties)[:, :3][faces], faces.ravel()
    edges = normalised((np.roll(triangles, -1, axis=1) - triangles).reshape(-1, 3))
    incoming = np.roll(edges.reshape(-1, 3, 3), 1, axis=1).reshape(-1, 3)
    angles = np.arccos(np.clip(-(edges * incoming).sum(axis=1), -1, 1))
    normals = np.repeat(unit_normals(triangles), 3, axis=0)
    directions = normalised(sums_by(corners, angles[:, None] * normals, len(points)))
    rates = np.ones(len(points))
    np.minimum.at(rates, corners, (directions[corners] * normals).sum(axis=1))
    return np.asarray(points - distance * directions / rates.clip(min=1 / _MAX_SHIFT)[:, None])


def _placed(part: Part, origin: Floats, convert: Callable[[Mesh], Manifold]) -> Manifold:
    shift = transformed(part.pose, _centre_of(part.mesh)) - origin
    known = _converted.setdefault(part.mesh, {})
    if convert not in known:
        known[convert] = convert(part.mesh)
    return known[convert].transform(np.column_stack([part.pose[:3, :3], shift]))


def _centre_of(mesh: Mesh) -> Floats:
    return np.asarray(mesh.bounds.mean(axis=0))


def _hull(mesh: Mesh) -> Manifold:
    return Manifold.hull_points(mesh.vertices[np.unique(mesh.faces)] - _centre_of(mesh))


def _union(mesh: Mesh) -> Manifold:
    """Return the union of a mesh's shells, with the centre of its box at the origin."""
    solid = solid_of(mesh)
    faces = solid.material._topology.faces
    shell = np.zeros(len(faces), np.int32) if solid.shell is None else renumbered(solid.shell)
    closed = capped(solid.material.vertices - _centre_of(mesh), faces, shell)
    is_inside_out = measure(closed.vertices, closed.faces, closed.group).volume.sum() < 0
    whole = _manifold(closed.vertices, closed.faces[:, ::-1] if is_inside_out else closed.faces)
    if not shell.any():
        return whole
    # Each piece keeps its cavities. One with a negative volume is a shell that is inside out.
    pieces = [piece if piece.volume() >= 0 else _inverted(piece) for piece in whole.decompose()]
    return Manifold.batch_boolean(pieces, OpType.Add)


def _inverted(solid: Manifold) -> Manifold:
    mesh = solid.to_mesh64()
    return _manifold(mesh.vert_properties, mesh.tri_verts[:, ::-1])


def _manifold(vertices: Floats, faces: Indices) -> Manifold:
    return Manifold(Mesh64(np.array(vertices, order="C"), np.array(faces, np.uint64, order="C")))
