"""One mesh: its tree, rays and self-intersections, against Embree and MeshLib."""

from collections.abc import Iterator

import numpy as np
import open3d as o3d
from embreex import mesh_construction, rtcore_scene
from meshlib import mrmeshnumpy, mrmeshpy
from scipy.spatial.transform import Rotation

import meshclash as mc
from harness import CAD, Row, models, race, unit_model

RAYS = 500_000
PIXELS = 700  # along each side of the camera's picture
GRID = 300  # vertices along each side of the height field
PICKS = 2_000


def open3d_scene(vertices: np.ndarray, faces: np.ndarray) -> o3d.t.geometry.RaycastingScene:
    """From float32 and uint32 arrays. Open3D builds the tree for the first query."""
    scene = o3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(o3d.core.Tensor.from_numpy(vertices), o3d.core.Tensor.from_numpy(faces))
    scene.cast_rays(o3d.core.Tensor(np.ones((1, 6), np.float32)), nthreads=1)
    return scene


def random_rays(vertices: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """From a sphere of radius 3 to random points in the bounds."""
    rng = np.random.default_rng(0)
    origins = rng.normal(size=(count, 3))
    origins *= 3 / np.linalg.norm(origins, axis=1, keepdims=True)
    return origins, rng.uniform(vertices.min(axis=0), vertices.max(axis=0), (count, 3)) - origins


def camera_rays() -> tuple[np.ndarray, np.ndarray]:
    """From (0, 0, 3) through the square from -1 to 1, row by row."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, PIXELS)] * 2)
    directions = np.stack([x.ravel(), y.ravel(), np.full(x.size, -3.0)], axis=1)
    return np.tile([0.0, 0.0, 3.0], (x.size, 1)), directions


def height_field() -> tuple[np.ndarray, np.ndarray]:
    """A square grid of vertices at random heights, with two faces to a cell."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, GRID)] * 2)
    z = 0.1 * np.sin(5 * x) * np.cos(4 * y) + np.random.default_rng(0).normal(0, 0.002, x.shape)
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1, 1)
    faces = corner + np.array([[0, 1, GRID + 1], [0, GRID + 1, GRID]])
    return np.stack([x, y, z], axis=-1).reshape(-1, 3), faces.reshape(-1, 3)


def build(quick: bool) -> Iterator[Row]:
    for name, vertices, faces in models(quick, cad=True):
        yield _build(name, vertices, faces)


def _build(name: str, vertices: np.ndarray, faces: np.ndarray) -> Row:
    narrow = vertices.astype(np.float32), faces.astype(np.uint32)
    ours, theirs = race(lambda: mc.Mesh(vertices, faces).bvh, lambda: open3d_scene(*narrow))
    size = ours.answer.statistics.bytes / len(faces)
    return Row("build", name, "Open3D", ours.seconds, theirs.seconds, f"{size:.0f} bytes a face")


def rays(quick: bool) -> Iterator[Row]:
    for name, vertices, faces in models(quick, cad=True):
        yield _cast("rays", name, vertices, faces, *random_rays(vertices, RAYS))


def camera(quick: bool) -> Iterator[Row]:
    for name, vertices, faces in models(quick, cad=True):
        yield _cast("camera", name, vertices, faces, *camera_rays())


def rays_on_cad(quick: bool) -> Iterator[Row]:
    """A rotation takes the long slivers off the axes, so that their boxes are mostly empty."""
    for name in CAD[:1] if quick else CAD:
        vertices, faces = unit_model(name)
        vertices = Rotation.random(random_state=0).apply(vertices)
        yield _cast("rays-cad", f"{name}, rotated", vertices, faces, *random_rays(vertices, RAYS))


def ties(quick: bool) -> Iterator[Row]:
    """Each ray goes straight down through a vertex, so six faces are hit at one point."""
    vertices, faces = height_field()
    inner = np.arange(len(vertices)).reshape(GRID, GRID)[1:-1, 1:-1].ravel()
    origins = vertices[inner] * [1, 1, 0] + [0, 0, 1]
    directions = np.tile([0.0, 0.0, -1.0], (len(inner), 1))
    lowest_face = np.unique(faces, return_index=True)[1] // 3
    if not np.array_equal(
        mc.Mesh(vertices, faces).raycast(origins, directions).face, lowest_face[inner]
    ):
        raise AssertionError("a ray through a vertex does not report the lowest face around it")
    yield _cast("ties", "height field", vertices, faces, origins, directions)


def _cast(
    workload: str, name: str, vertices: np.ndarray, faces: np.ndarray, *rays: np.ndarray
) -> Row:
    mesh, narrow = mc.Mesh(vertices, faces), vertices.astype(np.float32)
    scene, embree = open3d_scene(narrow, faces.astype(np.uint32)), rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(embree, narrow, faces.astype(np.int32))
    origins, directions = (array.astype(np.float32) for array in rays)
    packed = o3d.core.Tensor(np.hstack([origins, directions]))

    def cast() -> tuple[np.ndarray, np.ndarray]:
        hits = mesh.raycast(*rays)
        return hits.t, hits.face

    ours, open3d, embreex = race(
        cast, lambda: scene.cast_rays(packed, nthreads=1), lambda: embree.run(origins, directions)
    )
    differ = _count_differences(ours.answer[0], open3d.answer["t_hit"].numpy())
    seconds, peer = min((open3d.seconds, "Open3D"), (embreex.seconds, "embreex"))
    count = len(origins)
    return Row(
        workload, name, peer, ours.seconds / count, seconds / count, f"t differs on {differ} rays"
    )


def _count_differences(ours: np.ndarray, theirs: np.ndarray) -> int:
    """The peer rounds the mesh and the rays to float32, so a few grazing rays go another way."""
    count = int(np.count_nonzero(~np.isclose(ours, theirs, rtol=1e-4)))
    if count > len(ours) // 5_000 + 1:
        raise AssertionError(f"{count} of {len(ours)} rays differ from Open3D's")
    return count


def pick(quick: bool) -> Iterator[Row]:
    for name, vertices, faces in models(quick):
        yield _pick(name, vertices, faces)


def _pick(name: str, vertices: np.ndarray, faces: np.ndarray) -> Row:
    mesh = mc.Mesh(vertices, faces)
    scene = open3d_scene(vertices.astype(np.float32), faces.astype(np.uint32))
    each = list(zip(*random_rays(vertices, PICKS)))
    packed = [np.concatenate(ray).astype(np.float32)[None] for ray in each]
    ours, theirs = race(
        lambda: [mesh.raycast(origin, direction).t for origin, direction in each],
        lambda: [scene.cast_rays(ray, nthreads=1)["t_hit"].item() for ray in packed],
    )
    answers = (
        f"t differs on {_count_differences(np.array(ours.answer), np.array(theirs.answer))} rays"
    )
    return Row("pick", name, "Open3D", ours.seconds / PICKS, theirs.seconds / PICKS, answers)


def self_intersections(quick: bool) -> Iterator[Row]:
    for name, vertices, faces in models(quick, cad=True):
        yield _self(name, vertices, faces)


def _self(name: str, vertices: np.ndarray, faces: np.ndarray) -> Row:
    """MeshLib tells neighbours by their indices, so both get a welded mesh, its own made ahead."""
    vertices, welded = np.unique(vertices, axis=0, return_inverse=True)
    faces = welded.reshape(-1)[faces]
    peer = mrmeshnumpy.meshFromFacesVerts(faces.astype(np.int32), vertices.astype(np.float32))

    def meshlib() -> int:
        peer.invalidateCaches()
        return len(mrmeshpy.findSelfCollidingTriangles(mrmeshpy.MeshPart(peer)))

    ours, theirs = race(lambda: mc.Mesh(vertices, faces).self_contacts(), meshlib, rounds=3)
    crossing = int(np.count_nonzero(ours.answer.kinds == "crossing"))
    if name.endswith(".obj") and crossing != theirs.answer:
        raise AssertionError(f"{crossing} pairs cross in {name}; MeshLib finds {theirs.answer}")
    answers = f"{len(ours.answer):,} pairs, {crossing:,} crossing; peer {theirs.answer:,}"
    return Row("self", name, "MeshLib", ours.seconds, theirs.seconds, answers)


WORKLOADS = {
    "build": build,
    "rays": rays,
    "camera": camera,
    "rays-cad": rays_on_cad,
    "ties": ties,
    "pick": pick,
    "self": self_intersections,
}
