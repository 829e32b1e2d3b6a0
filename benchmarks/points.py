"""Closest points and inside tests, against Open3D's RaycastingScene."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import open3d

import meshclash as mc
from harness import SCANS, Row, race, unit_model
from meshclash.kernel.threads import thread_count

ROUNDING = 1e-5  # generously, what the peer's float32 can be off by


def contestants(quick: bool) -> Iterator[tuple[str, mc.Mesh, Any]]:
    for name in SCANS[:2] if quick else SCANS:
        for subdivisions in (0,) if quick else (0, 2):
            vertices, faces = unit_model(name, subdivisions)
            peer = open3d.t.geometry.RaycastingScene(nthreads=thread_count())
            peer.add_triangles(vertices.astype(np.float32), faces.astype(np.uint32))
            yield f"{name}, {len(faces):,} faces", mc.Mesh(vertices, faces), peer


def random_points(count: int) -> tuple[np.ndarray, Any]:
    """The same points in our type and in the peer's."""
    points = np.random.default_rng(0).uniform(-1.2, 1.2, (count, 3)).astype(np.float32)
    return points.astype(np.float64), open3d.core.Tensor(points)


def closest(quick: bool) -> Iterator[Row]:
    """Random points in [-1.2, 1.2]."""
    points, tensor = random_points(10_000 if quick else 50_000)
    for model, mesh, peer in contestants(quick):
        ours, theirs = race(
            partial(mesh.closest_point, points),
            partial(peer.compute_closest_points, tensor, nthreads=thread_count()),
            rounds=2,
        )
        expected = np.linalg.norm(theirs.answer["points"].numpy() - points, axis=1)
        if not (error := np.abs(ours.answer.distance - expected).max()) <= ROUNDING:
            raise AssertionError(f"distances to {model} differ from Open3D's by {error:g}")
        seconds = ours.seconds / len(points), theirs.seconds / len(points)
        yield Row("closest", model, "Open3D", *seconds, f"distances within {error:.0e}")


def contains(quick: bool) -> Iterator[Row]:
    """The same. The peer counts crossings by parity, which has no meaning on a scan with holes."""
    points, tensor = random_points(100_000 if quick else 500_000)
    for model, mesh, peer in contestants(quick):
        ours, theirs = race(
            partial(mesh.contains, points),
            partial(peer.compute_occupancy, tensor, nthreads=thread_count()),
        )
        disputed = np.flatnonzero(ours.answer != theirs.answer.numpy().astype(bool))
        for index in disputed[:: len(disputed) // 8 + 1]:
            if ours.answer[index] != (abs(solid_angle_sum(mesh, points[index])) > 0.5):
                raise AssertionError(f"{model} is misjudged at {points[index]}")
        if len(disputed) > 0.02 * len(points):
            raise AssertionError(f"{len(disputed)} verdicts on {model} differ from Open3D's")
        answers = f"{len(disputed):,} differ; a sum of solid angles sides with us on those tried"
        seconds = ours.seconds / len(points), theirs.seconds / len(points)
        yield Row("contains", model, "Open3D", *seconds, answers if len(disputed) else "the same")


def solid_angle_sum(mesh: mc.Mesh, point: np.ndarray) -> float:
    corners = mesh.vertices - point
    a, b, c = (corners / np.linalg.norm(corners, axis=1, keepdims=True))[mesh.faces.T]
    volumes, cosines = (a * np.cross(b, c)).sum(axis=1), (a * b + b * c + c * a).sum(axis=1)
    return np.arctan2(volumes, 1 + cosines).sum() / (2 * np.pi)


WORKLOADS = {"closest": closest, "contains": contains}
