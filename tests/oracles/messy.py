"""Random clean parts, ways in which exporters spoil them, and their overlap by manifold3d."""

import numpy as np
import trimesh
from manifold3d import Manifold, Mesh64, OpType
from scipy.spatial.transform import Rotation

import meshclash as mc
from oracles.assemblies import box, flipped, joined, mesh_of, moved, ring, shaft


def manifold_of(mesh):
    return Manifold(Mesh64(mesh.vertices.copy(), mesh.faces.astype(np.uint64)))


def mesh_from(manifold):
    mesh = manifold.to_mesh64()
    return mc.Mesh(mesh.vert_properties, mesh.tri_verts)


def _blocks(rng):
    """Blocks of a grid, which share faces, edges and vertices."""
    cells = np.argwhere(rng.random((3, 3, 3)) < rng.uniform(0.4, 1.1))
    return [box(cell * 0.5 - 0.75, cell * 0.5 - 0.25) for cell in cells], []


def _layers(rng):
    """A stack of plates, of one size or of several."""
    count = rng.integers(2, 9)
    heights, widths = np.linspace(-0.7, 0.7, count + 1), rng.choice([0.8, 0.8, 0.55], count)
    return [box((-w, -w, a), (w, 0.8, b)) for w, a, b in zip(widths, heights, heights[1:])], []


def _cluster(rng):
    """Shells that run through each other."""
    shapes = box((-0.5, -0.3, -0.4), (0.5, 0.3, 0.4)), shaft(0.3, 1.5), _globe(0.5)
    chosen = rng.integers(3, size=rng.integers(2, 5))
    return [moved(shapes[i], rng.uniform(-0.4, 0.4, 3), rng.normal(size=3)) for i in chosen], []


def _hollow(rng):
    outer = box((-1, -1, -1), (1, 1, 1)) if rng.random() < 0.5 else _globe(1.2)
    return [outer], [moved(_globe(0.7), rng.uniform(-0.1, 0.1, 3))]


def _machined(rng):
    block = manifold_of(box((-0.8, -0.7, -0.6), (0.8, 0.7, 0.6)))
    for _ in range(2):
        block -= manifold_of(moved(shaft(0.25, 4), rng.uniform(-0.4, 0.4, 3), rng.normal(size=3)))
    return [mesh_from(block)], []


def _rings(rng):
    return [moved(ring(0.4, 0.9, 0.25), (0, 0, 0.25 * k)) for k in range(rng.integers(1, 4))], []


def _globe(radius):
    return mesh_of(trimesh.creation.icosphere(1, radius))


SHAPES = _blocks, _layers, _cluster, _hollow, _machined, _rings


def random_part(rng, shape):
    """Return a consistently wound mesh of several shells, and their union less the cavities."""
    shells, cavities = shape(rng)
    solid = Manifold.batch_boolean([manifold_of(shell) for shell in shells], OpType.Add)
    for cavity in cavities:
        solid -= manifold_of(cavity)
    return joined(*shells, *map(flipped, cavities)), solid


def random_neighbour(rng, solid):
    """Return a box that overlaps a solid, lies in it or in its cavity, or rests on top of it."""
    if rng.random() < 0.3:
        top = solid.bounding_box()[5]
        return box((-0.9, -0.9, top), (0.9, 0.9, top + 0.5))
    size = rng.uniform(0.1, 0.7) * rng.uniform(0.7, 1, 3)
    return moved(box(-size, size), rng.normal(0, 0.4, 3), rng.normal(size=3))


def some_flipped(mesh, rng):
    chosen = rng.random((len(mesh.faces), 1)) < rng.choice([0.05, 0.5, 0.5, 0.9])
    return mc.Mesh(mesh.vertices, np.where(chosen, mesh.faces[:, ::-1], mesh.faces))


def some_doubled(mesh, rng):
    chosen = rng.random(len(mesh.faces)) < rng.choice([0.2, 1])
    return mc.Mesh(mesh.vertices, np.vstack([mesh.faces, mesh.faces[chosen]]))


def two_sided(mesh, rng):
    return mc.Mesh(mesh.vertices, np.vstack([mesh.faces, mesh.faces[:, ::-1]]))


def some_split(mesh, rng):
    """Cut faces in two, and leave their neighbours whole, so that there are T-junctions."""
    chosen = rng.random(len(mesh.faces)) < 0.4
    a, b, c = mesh.faces[chosen].T
    points = mesh.vertices[a] + rng.uniform(0.2, 0.8, (len(a), 1)) * (
        mesh.vertices[b] - mesh.vertices[a]
    )
    new = len(mesh.vertices) + np.arange(len(a))
    faces = mesh.faces[~chosen], np.column_stack([a, new, c]), np.column_stack([new, b, c])
    return mc.Mesh(np.vstack([mesh.vertices, points]), np.vstack(faces))


def cracked(mesh, rng):
    corners = mesh.vertices[mesh.faces].reshape(-1, 3)
    corners = corners + rng.uniform(-1, 1, corners.shape) * 10.0 ** rng.integers(-12, -6)
    return mc.Mesh(corners, np.arange(len(corners)).reshape(-1, 3))


def reordered(mesh, rng):
    order = rng.permutation(len(mesh.vertices))
    faces = np.roll(np.argsort(order)[rng.permutation(mesh.faces)], rng.integers(3), axis=1)
    return mc.Mesh(mesh.vertices[order], faces)


def with_everything(mesh, rng):
    for fault in some_split, some_doubled, some_flipped, cracked, reordered:
        mesh = fault(mesh, rng)
    return mesh


FAULTS = some_flipped, some_doubled, two_sided, some_split, cracked, reordered, with_everything


def far_away(rng):
    """Return a pose that turns a part and takes it to survey coordinates."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.random(random_state=rng).as_matrix(), (5e5, 5.4e6, 100)
    return pose
