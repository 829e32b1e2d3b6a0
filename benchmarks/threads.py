"""Two threads against one, for every batch query."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

import meshclash as mc
from broadphase import random_boxes, rays_through_cube
from harness import Row, race, unit_model
from meshes import random_rays


def threads(quick: bool) -> Iterator[Row]:
    for name, call in _calls(quick).items():
        two, one = race(partial(_on_threads, 2, call), partial(_on_threads, 1, call), rounds=12)
        if not np.array_equal(two.answer, one.answer):
            raise AssertionError(f"the number of threads changes the answer of {name}")
        yield Row("threads", name, "one thread", two.seconds, one.seconds, "equal")


def _on_threads(count: int, call: Callable[[], Any]) -> Any:
    mc.set_threads(count)
    return call()


def _calls(quick: bool) -> dict[str, Callable[[], Any]]:
    rng, count = np.random.default_rng(0), 100_000 if quick else 500_000
    big, mesh = unit_model("stanford-bunny.obj", 2), mc.Mesh(*unit_model("stanford-bunny.obj"))
    rays, points = random_rays(mesh.vertices, count), rng.uniform(-1.2, 1.2, (count, 3))
    poses = np.tile(np.eye(4), (count // 10, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rng.normal(size=(len(poses), 4))).as_matrix()
    poses[:, :3, 3] = rays[0][: len(poses)] / 3 * rng.uniform(0.8, 2.4, (len(poses), 1))
    few, hull = poses[: len(poses) // 50], mc.Hull(rng.normal(size=(1000, 3)) / 4)
    scene = mc.Scene(mc.Part(str(i), mesh, pose) for i, pose in enumerate(poses[:10]))
    tree, boxes, box_rays = mc.AABBTree(), random_boxes(rng, count), rays_through_cube(rng, 20_000)
    tree.insert_many(boxes[:50_000])
    triangles = rng.random((2, count, 3, 3))
    return {
        "build, 1.1M faces": lambda: mc.Mesh(*big).bvh.statistics.nodes,
        "self_intersections, 1.1M faces": lambda: mc.Mesh(*big).self_intersections(),
        "raycast": lambda: mesh.raycast(*rays).face,
        "raycast_all": lambda: mesh.raycast_all(*rays).face,
        "occluded": lambda: mesh.occluded(*rays),
        "Scene.raycast": lambda: scene.raycast(rays[0][:100_000], rays[1][:100_000]).face,
        "closest_point": lambda: mesh.closest_point(points[:100_000]).face,
        "contains": lambda: mesh.contains(points),
        "winding_number": lambda: mesh.winding_number(points[:50_000]),
        "signed_distance": lambda: mesh.signed_distance(points[:100_000]),
        "intersects": lambda: mc.intersects(mesh, mesh, None, poses[:20_000]),
        "contacts": lambda: mc.contacts(mesh, mesh, None, few).pairs,
        "distance": lambda: mc.distance(mesh, mesh, None, few).distance,
        "sweep": lambda: mc.sweep(mesh, mesh, -few[:100, :3, 3], few[:100]).distance,
        "gjk.distance": lambda: mc.gjk.distance(hull, hull, None, poses).distance,
        "triangles_intersect": lambda: mc.triangles_intersect(*triangles),
        "closest_on_triangle": lambda: mc.geometry.closest_on_triangle(points, triangles[0]).point,
        "AABBTree.overlaps_many": lambda: tree.overlaps_many(boxes),
        "AABBTree.raycast_many": lambda: tree.raycast_many(*box_rays).t,
    }


WORKLOADS = {"threads": threads}
