"""How each query and rule grows, on the shapes that bounding boxes separate badly.

Each is run at two sizes, a factor of ten apart, on a new mesh. Its peer is ten times the smaller
size's time, so a ratio of 1 is linear growth. Below 0.5, the answer should have grown faster too.
"""

import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

import meshclash as mc
from harness import Row, race
from meshclash.builtin.rules import RULES

FACES = 6_000  # at the smaller size
PROBES = 1_000  # rays or points, at either size

Arrays = tuple[np.ndarray, np.ndarray]


def pose(angles: tuple[float, ...], shift: tuple[float, ...]) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(angles).as_matrix(), shift
    return matrix


OBLIQUE = pose((0.5, 0.7, 0.3), (0, 0, 0))
CROSSING = pose((0.9, 0.2, 0.1), (0.3, 0.1, 0.2))
APART = pose((0.9, 0.2, 0.1), (2.5, 2.0, 0.2))


def arrays_of(mesh: trimesh.Trimesh, matrix: np.ndarray | None = None) -> Arrays:
    mesh = mesh if matrix is None else mesh.apply_transform(matrix)
    return np.array(mesh.vertices), np.array(mesh.faces)


def copies(one: trimesh.Trimesh, vertices: np.ndarray) -> Arrays:
    """One mesh of many shells with the faces of `one`, from (shells, n, 3) vertices."""
    faces = one.faces + len(one.vertices) * np.arange(len(vertices))[:, None, None]
    return vertices.reshape(-1, 3), faces.reshape(-1, 3)


def lattice(count: int) -> tuple[np.ndarray, float]:
    """Points of a cubic grid within [-1, 1], and their spacing."""
    side = int(np.ceil(count ** (1 / 3)))
    return np.indices((side,) * 3).reshape(3, -1).T[:count] * (2 / side) - 1, 2 / side


def cone(faces: int) -> Arrays:
    """Two fans, each around a hub."""
    return arrays_of(trimesh.creation.cone(1, 1, sections=faces // 2))


def cylinder(faces: int) -> Arrays:
    """Two fans and a wall of long slivers, all oblique to the axes."""
    return arrays_of(trimesh.creation.cylinder(0.7, 1.4, sections=faces // 4), OBLIQUE)


def pipe(faces: int) -> Arrays:
    """Long oblique slivers with no hub."""
    return arrays_of(trimesh.creation.annulus(0.6, 0.7, 1.4, sections=faces // 8), OBLIQUE)


def disc(faces: int) -> Arrays:
    """An open polygon, cut into a fan from one of its corners."""
    angles, steps = np.linspace(0, 2 * np.pi, faces + 2, endpoint=False), np.arange(faces)
    outline = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    return outline, np.stack([0 * steps, steps + 1, steps + 2], axis=1)


def stack(faces: int) -> Arrays:
    """Thin oblique plates, one above the other."""
    count = faces // 12
    plate = trimesh.creation.box((1, 1, 0.5 / count))
    heights = np.arange(count)[:, None, None] * [0, 0, 1 / count]
    vertices, triangles = copies(plate, plate.vertices + heights)
    return vertices @ OBLIQUE[:3, :3].T, triangles


def tiles(faces: int) -> Arrays:
    """Flat plates side by side in one oblique plane, each flush with its neighbours."""
    side = round((faces / 12) ** 0.5)
    tile = trimesh.creation.box((2 / side, 2 / side, 0.1))
    places = np.indices((side, side, 1)).reshape(3, -1).T * (2 / side) - [1, 1, 0]
    vertices, triangles = copies(tile, tile.vertices + places[:, None])
    return vertices @ OBLIQUE[:3, :3].T, triangles


def shells(faces: int) -> Arrays:
    """Small cubes on a grid."""
    centres, spacing = lattice(faces // 12)
    cube = trimesh.creation.box([spacing / 2] * 3)
    return copies(cube, cube.vertices + centres[:, None])


def column(faces: int) -> Arrays:
    """Small cubes, one above the other."""
    heights, spacing = np.linspace(-1, 1, faces // 12, retstep=True)
    cube = trimesh.creation.box([spacing / 2] * 3)
    return copies(cube, cube.vertices + heights[:, None, None] * [0, 0, 1])


SHAPES = cone, cylinder, pipe, disc, stack, tiles, shells, column


def instances(faces: int) -> mc.Scene:
    centres, spacing = lattice(faces // 60)
    cube = mc.Mesh.from_trimesh(trimesh.creation.box([spacing / 2] * 3))
    return mc.Scene(mc.Part(f"{i}", cube, pose((0, 0, 0), at)) for i, at in enumerate(centres))


POINTS = np.random.default_rng(0).uniform(-1, 1, (PROBES, 3))
ORIGINS = 3 * POINTS[::-1]

# Each returns the size of its answer.
QUERIES: dict[str, Callable[[mc.Mesh], int]] = {
    "build": lambda mesh: mesh.bvh.statistics.nodes,
    "self": lambda mesh: len(mesh.self_contacts()),
    "contacts": lambda mesh: len(mc.contacts(mesh, mesh, None, CROSSING)),
    "intersects": lambda mesh: int(mc.intersects(mesh, mesh, None, CROSSING)),
    "distance": lambda mesh: int(mc.distance(mesh, mesh, None, APART).distance > 0),
    "sweep": lambda mesh: int(mc.sweep(mesh, mesh, APART[:3, 3], None, APART).hit),
    "raycast": lambda mesh: mesh.raycast(ORIGINS, POINTS - ORIGINS).hit.sum(),
    "closest": lambda mesh: len(mesh.closest_point(POINTS).distance),
    "contains": lambda mesh: mesh.contains(POINTS).sum(),
    "hull": lambda mesh: len(mesh.convex_hull.points),
}


def measure(workload: str, name: str, run: Callable[[Any], int], inputs: Sequence[Any]) -> Row:
    small, large = race(*(partial(run, each) for each in inputs), rounds=2)
    peaks = []
    for each in inputs:
        tracemalloc.start()
        run(each)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    answers = (
        f"{small.answer:,} and {large.answer:,} results, in {peaks[0]:.1f} and {peaks[1]:.1f} MB"
    )
    return Row(
        workload, name, "a tenth of it, 10 times", large.seconds, 10 * small.seconds, answers
    )


def sizes(quick: bool) -> tuple[int, int]:
    return (FACES // 10, FACES) if quick else (FACES, 10 * FACES)


def queries(quick: bool) -> Iterator[Row]:
    for shape in SHAPES:
        inputs = [shape(faces) for faces in sizes(quick)]
        for name, query in QUERIES.items():
            if (shape, name) == (stack, "contacts"):  # each plate meets each: the answer is n^2
                continue
            run = partial(_on_new_mesh, query)
            yield measure("growth", f"{name}, {shape.__name__}", run, inputs)
    yield measure(
        "growth", "clashes, instances", lambda n: len(instances(n).clashes()), sizes(quick)
    )


def rules(quick: bool) -> Iterator[Row]:
    for rule in RULES:
        findings = partial(_count_findings, rule.name)
        for shape in SHAPES:
            inputs, run = [shape(faces) for faces in sizes(quick)], partial(_on_new_mesh, findings)
            yield measure("growth-rules", f"{rule.name}, {shape.__name__}", run, inputs)
        name = f"{rule.name}, instances"
        yield measure("growth-rules", name, lambda n, run=findings: run(instances(n)), sizes(quick))


def _on_new_mesh(query: Callable[[mc.Mesh], int], arrays: Arrays) -> int:
    return query(mc.Mesh(*arrays))


def _count_findings(rule: str, subject: mc.Mesh | mc.Scene) -> int:
    return len(mc.check(subject, {"select": [rule]}).findings)


WORKLOADS = {"growth": queries, "growth-rules": rules}
