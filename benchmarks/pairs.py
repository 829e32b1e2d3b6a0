"""Two copies of a mesh at random poses: do they touch, where, and how far apart are they."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import fcl
import numpy as np
from meshlib import mrmeshnumpy, mrmeshpy
from scipy.spatial.transform import Rotation

import meshclash as mc
from harness import SCANS, Row, race, unit_model

CAD_MODELS = ("cycloidal.ply", "tray_bottom.stl")
AGREEMENT = 1e-9
FLOAT32_SHARE = 0.01  # of MeshLib's pairs may differ, since it rounds the coordinates


def touch(quick: bool) -> Iterator[Row]:
    for label, mesh in _models(SCANS, quick):
        poses, peer = _poses(quick), _Fcl(mesh)
        ours, theirs = race(
            partial(mc.intersects, mesh, mesh, None, poses, solid=False),
            peer.runner(peer.touch, poses),
        )
        if ours.answer.tolist() != theirs.answer:
            raise AssertionError(f"touch: the verdicts on {label} differ from python-fcl's")
        answers = f"same verdicts; {ours.answer.sum()} of {len(poses)} touch"
        times = ours.seconds / len(poses), theirs.seconds / len(poses)
        yield Row("touch", label, "python-fcl", *times, answers)


def contacts(quick: bool) -> Iterator[Row]:
    for label, mesh in (*_models(SCANS, quick), *_models(CAD_MODELS, quick, (0,))):
        poses, peer = _poses(quick), _Fcl(mesh)
        ours, by_fcl, by_meshlib = race(
            partial(mc.contacts, mesh, mesh, None, poses),
            peer.runner(peer.contacts, poses),
            _meshlib_runner(mesh, poses),
            rounds=2,
        )
        _check_contacts(label, mesh, ours.answer, by_fcl.answer, by_meshlib.answer)
        seconds, name = min((by_fcl.seconds, "python-fcl"), (by_meshlib.seconds, "MeshLib"))
        times = ours.seconds / len(poses), seconds / len(poses)
        yield Row("contacts", label, name, *times, f"python-fcl's {len(ours.answer):,} pairs")


def distance(quick: bool) -> Iterator[Row]:
    for label, mesh in _models(SCANS, quick):
        poses, peer = _poses(quick), _Fcl(mesh)
        poses = poses[~mc.intersects(mesh, mesh, None, poses)]
        ours, theirs = race(
            partial(mc.distance, mesh, mesh, None, poses),
            peer.runner(peer.distance, poses),
            rounds=3,
        )
        error = np.abs(ours.answer.distance - theirs.answer).max()
        if not error < AGREEMENT:
            raise AssertionError(f"distance: {label} differs from python-fcl by {error:.1e}")
        times = ours.seconds / len(poses), theirs.seconds / len(poses)
        yield Row("distance", label, "python-fcl", *times, f"agree to {error:.0e}")


class _Fcl:
    """Its trees and transforms are made beforehand."""

    def __init__(self, mesh: mc.Mesh) -> None:
        model = fcl.BVHModel()
        model.beginModel(len(mesh.vertices), len(mesh.faces))
        model.addSubModel(mesh.vertices.copy(), mesh.faces.copy())
        model.endModel()
        self._model, self._fixed = model, fcl.CollisionObject(model, fcl.Transform())

    def runner(self, query: Callable[[Any], Any], poses: np.ndarray) -> Callable[[], list[Any]]:
        moved = fcl.CollisionObject(self._model, fcl.Transform())
        transforms = [fcl.Transform(pose[:3, :3], pose[:3, 3]) for pose in poses]

        def at(transform: Any) -> Any:
            moved.setTransform(transform)
            return query(moved)

        return lambda: [at(transform) for transform in transforms]

    def touch(self, moved: Any) -> bool:
        return fcl.collide(self._fixed, moved, fcl.CollisionRequest(), fcl.CollisionResult()) > 0

    def contacts(self, moved: Any) -> Any:
        result = fcl.CollisionResult()
        fcl.collide(self._fixed, moved, fcl.CollisionRequest(num_max_contacts=10**8), result)
        return result

    def distance(self, moved: Any) -> float:
        return fcl.distance(self._fixed, moved, fcl.DistanceRequest(), fcl.DistanceResult())


def _meshlib_runner(mesh: mc.Mesh, poses: np.ndarray) -> Callable[[], list[int]]:
    model = mrmeshnumpy.meshFromFacesVerts(mesh.faces.copy(), mesh.vertices.copy())
    transforms = []
    for pose in poses:
        rows = (mrmeshpy.Vector3f(*row) for row in pose[:3, :3])
        shift = mrmeshpy.Vector3f(*pose[:3, 3])
        transforms.append(mrmeshpy.AffineXf3f(mrmeshpy.Matrix3f(*rows), shift))

    def run() -> list[int]:
        part = mrmeshpy.MeshPart(model)
        return [len(mrmeshpy.findCollidingTriangles(part, part, pose)) for pose in transforms]

    return run


def _check_contacts(
    label: str, mesh: mc.Mesh, ours: Any, by_fcl: list[Any], by_meshlib: list[int]
) -> None:
    theirs = {
        (pose, contact.b1, contact.b2)
        for pose, result in enumerate(by_fcl)
        for contact in result.contacts
        if not (mesh.degenerate[contact.b1] or mesh.degenerate[contact.b2])
    }
    if theirs != set(zip(ours.pose.tolist(), *ours.pairs.T.tolist())):
        raise AssertionError(f"contacts: the pairs on {label} differ from python-fcl's")
    if abs(sum(by_meshlib) - len(ours)) > FLOAT32_SHARE * len(ours):
        raise AssertionError(f"contacts: {len(ours)} pairs on {label}; MeshLib: {sum(by_meshlib)}")


def _models(
    names: tuple[str, ...], quick: bool, subdivisions: tuple[int, ...] = (0, 2)
) -> Iterator[tuple[str, mc.Mesh]]:
    for name in names[: 1 if quick else None]:
        for count in subdivisions[: 1 if quick else None]:
            mesh = mc.Mesh(*unit_model(name, count))
            yield f"{name}, {len(mesh.faces):,} faces", mesh


def _poses(quick: bool) -> np.ndarray:
    rng, count = np.random.default_rng(1), 40 if quick else 200
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()
    directions = rng.normal(size=(count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    poses[:, :3, 3] = directions * rng.uniform(0.8, 2.4, (count, 1))
    return poses


WORKLOADS = {"touch": touch, "contacts": contacts, "distance": distance}
