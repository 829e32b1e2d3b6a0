"""One mesh: its tree, rays and self-intersections, against Embree and MeshLib."""

from collections.abc import Iterator

import numpy as np
import open3d as o3d
from embreex import mesh_construction, rtcore_scene
from meshlib import mrmeshnumpy, mrmeshpy

import meshclash as mc
from harness import Row, models, race

RAYS = 500_000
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


def camera_rays(vertices: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of a square picture that the model fills, seen from above a corner."""
    eye = np.array([1.6, 1.3, 2.2])
    right = np.cross([0, 1, 0], eye) / np.hypot(eye[0], eye[2])
    up = np.cross(eye, right) / np.linalg.norm(eye)
    steps = np.linspace(-1, 1, int(count**0.5))
    directions = (steps[:, None, None] * up + steps[None, :, None] * right - eye).reshape(-1, 3)
    return np.tile(eye, (len(directions), 1)), directions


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
        yield _cast("camera", name, vertices, faces, *camera_rays(vertices, RAYS))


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
    "pick": pick,
    "self": self_intersections,
}
