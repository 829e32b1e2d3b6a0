"""Wrong answers on the hard cases, which are made to sit where rounding decides."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import fcl
import numpy as np
import open3d as o3d
from embreex import mesh_construction, rtcore_scene

import meshclash as mc
from harness import Row, race
from meshes import open3d_scene

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from oracles import hard_cases

COUNT = 10_000


def verdicts(quick: bool) -> Iterator[Row]:
    pairs = hard_cases.triangle_pairs(0, COUNT)
    ours = partial(mc.triangles_intersect, pairs.a, pairs.b)
    theirs = partial(_fcl_pairs, pairs.a, pairs.b)
    yield _row("triangle pairs", "python-fcl", ours, theirs, pairs.intersect)
    for name, rays in hard_cases.leak_rays(0, COUNT).items():
        mesh, scene = _both(rays.vertices, rays.faces)
        packed = o3d.core.Tensor(np.hstack([rays.origins, rays.directions]).astype(np.float32))
        ours = partial(mesh.occluded, rays.origins, rays.directions)
        theirs = partial(scene.test_occlusions, packed, nthreads=1)
        yield _row(f"rays at edges, {name}", "Open3D", ours, theirs, True)
        yield _row(f"rays at edges, {name}", "embreex", ours, _embree_hits(rays), True)
    for name, case in hard_cases.containment(0, COUNT).items():
        mesh, scene = _both(case.vertices, case.faces)
        points = o3d.core.Tensor(case.points.astype(np.float32))
        theirs = partial(scene.compute_occupancy, points, nthreads=1)
        ours = partial(mesh.contains, case.points)
        yield _row(f"points in voxels, {name}", "Open3D", ours, theirs, case.inside)


def _embree_hits(rays):
    scene = rtcore_scene.EmbreeScene()
    faces = rays.faces.astype(np.int32)
    mesh_construction.TriangleMesh(scene, rays.vertices.astype(np.float32), faces)
    origins, directions = rays.origins.astype(np.float32), rays.directions.astype(np.float32)
    return lambda: scene.run(origins, directions) >= 0


def _both(vertices, faces):
    scene = open3d_scene(vertices.astype(np.float32), faces.astype(np.uint32))
    return mc.Mesh(vertices, faces), scene


def _fcl_pairs(a: np.ndarray, b: np.ndarray) -> list[bool]:
    return list(map(_fcl_triangles, a, b))


def _fcl_triangles(a: np.ndarray, b: np.ndarray) -> bool:
    objects = []
    for corners in (a, b):
        model = fcl.BVHModel()
        model.beginModel(3, 1)
        model.addSubModel(corners, [[0, 1, 2]])
        model.endModel()
        objects.append(fcl.CollisionObject(model))
    return fcl.collide(*objects, fcl.CollisionRequest(), fcl.CollisionResult()) > 0


def _row(cases, peer, ours, theirs, truth) -> Row:
    mine, other = race(ours, theirs, rounds=1)
    if (mine.answer != truth).any():
        raise AssertionError(f"we are wrong on {cases}")
    answer = other.answer.numpy() if hasattr(other.answer, "numpy") else np.array(other.answer)
    wrong = f"wrong of {COUNT:,}: we 0, the peer {np.count_nonzero(answer != truth):,}"
    return Row("verdicts", cases, peer, mine.seconds / COUNT, other.seconds / COUNT, wrong)


WORKLOADS = {"verdicts": verdicts}
