"""A deformed scan: its tree refitted through `with_vertices`, against a build by Embree."""

from collections.abc import Iterator

import numpy as np

import meshclash as mc
from harness import Row, models, race
from meshes import open3d_scene, random_rays

RAYS = 20_000


def twisted(vertices: np.ndarray) -> np.ndarray:
    """Turn a model in [-1, 1] about y, by an angle that grows to 0.3 radians at either end."""
    x, y, z = vertices.T
    cos, sin = np.cos(0.3 * y), np.sin(0.3 * y)
    return np.column_stack([cos * x - sin * z, y, sin * x + cos * z])


def refit(quick: bool) -> Iterator[Row]:
    for name, vertices, faces in models(quick):
        yield _refit(name, mc.Mesh(vertices, faces), twisted(vertices))


def _refit(name: str, rest: mc.Mesh, vertices: np.ndarray) -> Row:
    narrow = vertices.astype(np.float32), rest.faces.astype(np.uint32)
    ours, theirs = race(lambda: rest.with_vertices(vertices).bvh, lambda: open3d_scene(*narrow))
    rays = random_rays(vertices, RAYS)
    meshes = rest.with_vertices(vertices), mc.Mesh(vertices, rest.faces)
    refitted, built = race(*(lambda mesh=mesh: mesh.raycast(*rays).t for mesh in meshes))
    if not np.array_equal(refitted.answer, built.answer):
        raise AssertionError(f"rays hit the refitted {name} elsewhere than a new mesh")
    answers = f"rays equal a new tree's, in {refitted.seconds / built.seconds:.2f} of its time"
    return Row("refit", name, "Open3D", ours.seconds, theirs.seconds, answers)


WORKLOADS = {"refit": refit}
