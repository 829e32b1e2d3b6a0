"""Comparing a robot with what MuJoCo and Pinocchio make of the same file.

Shapes are compared by their reach: the support function of each link, along fixed directions.
"""

from collections import defaultdict

import numpy as np
import pytest

DIRECTIONS = np.random.default_rng(0).normal(size=(40, 3))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)


def random_configurations(scene, count, seed=0):
    joints = scene.joints.values()
    lower = [max(joint.lower, min(joint.upper, 0) - 3) for joint in joints]
    upper = [min(joint.upper, max(joint.lower, 0) + 3) for joint in joints]
    return np.random.default_rng(seed).uniform(lower, upper, (count, len(joints)))


def reach(kind, halves, rotation, position):
    """`halves` are half sizes, a radius and a half length, or a mesh's vertices."""
    local = DIRECTIONS @ rotation
    match kind:
        case "box":
            extent = np.abs(local) @ halves
        case "sphere":
            extent = halves[0]
        case "ellipsoid":
            extent = np.linalg.norm(local * halves, axis=1)
        case "capsule":
            extent = halves[0] + halves[1] * np.abs(local[:, 2])
        case "cylinder":
            extent = halves[0] * np.hypot(*local.T[:2]) + halves[1] * np.abs(local[:, 2])
        case "mesh":
            extent = (local @ halves.T).max(axis=1)
    return extent + DIRECTIONS @ position


def assert_same_reach(scene, expected, tolerance):
    """Our facets may fall short of a round shape by the stated chord error, and never pass it."""
    assert {part.name for part in scene} == expected.keys()
    for part in scene:
        used = part.mesh.vertices[np.unique(part.mesh.faces)]
        shortfall = np.max(expected[part.name], axis=0)
        shortfall -= reach("mesh", used, part.pose[:3, :3], part.pose[:3, 3])
        chord_error = float(part.metadata.get("chord_error", "0").removesuffix("mm")) / 1000
        assert shortfall.min() >= -tolerance, (part.name, shortfall.min())
        assert shortfall.max() <= 1.01 * chord_error + tolerance, (part.name, shortfall.max())


def assert_matches_mujoco(scene, model, count=3, *, is_read=None):
    """Compare joints, frames and geoms. `is_read(geom)` defaults to whether it can collide."""
    import mujoco

    data = mujoco.MjData(model)
    slide, hinge = mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE
    theirs = {
        joint.name or f"joint_{joint.id}": joint
        for joint in map(model.joint, range(model.njnt))
        if joint.type[0] in (int(slide), int(hinge))
    }
    assert theirs.keys() == {name for name, j in scene.all_joints.items() if j.kind != "fixed"}
    for name, joint in theirs.items():
        ours = scene.all_joints[name]
        assert ours.turns == (joint.type[0] == int(hinge))
        limits = joint.range if joint.limited[0] else (-np.inf, np.inf)
        assert (ours.lower, ours.upper) == pytest.approx(tuple(limits), abs=1e-12), name
    for posed in (scene, *map(scene.posed, random_configurations(scene, count))):
        for name, joint in theirs.items():
            if posed is not scene or posed.all_joints[name].mimic:
                data.qpos[joint.qposadr[0]] = posed.all_joints[name].value
        mujoco.mj_kinematics(model, data)
        expected = defaultdict(list)
        for geom in map(model.geom, range(model.ngeom)):
            if is_read(geom) if is_read else geom.contype[0] or geom.conaffinity[0]:
                body = model.body(geom.bodyid[0])
                name = body.name or f"body_{body.id}"
                frame = posed[name].pose
                assert np.allclose(frame[:3, :3].ravel(), data.xmat[body.id], 0, 1e-12), name
                assert np.allclose(frame[:3, 3], data.xpos[body.id], 0, 1e-11), name
                expected[name].append(_geom_reach(model, data, geom))
        assert_same_reach(posed, expected, 1e-6)  # MuJoCo keeps vertices as float32


def _geom_reach(model, data, geom):
    import mujoco

    kind = mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
    halves = geom.size
    if kind == "plane":
        kind, halves = "box", np.append(np.where(halves[:2] > 0, halves[:2], 10), 0)
    elif kind == "mesh":
        mesh = model.mesh(geom.dataid[0])
        halves = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
    return reach(kind, halves, data.geom_xmat[geom.id].reshape(3, 3), data.geom_xpos[geom.id])


class Pinocchio:
    """A URDF file's model, with coal's collision shapes."""

    def __init__(self, path, packages=()):
        self._pin = pin = pytest.importorskip("pinocchio")
        self.model = pin.buildModelFromUrdf(str(path))
        folders = [str(folder) for folder in (*packages, path.parent)]
        kind = pin.GeometryType.COLLISION
        self.shapes = pin.buildGeomFromUrdf(self.model, str(path), kind, package_dirs=folders)
        self.data = self.model.createData()
        self.links = [self.model.frames[each.parentFrame].name for each in self._objects()]

    def _objects(self):
        return self.shapes.geometryObjects

    def configuration(self, posed):
        q = self._pin.neutral(self.model)
        for name, joint in zip(self.model.names[1:], self.model.joints[1:]):
            value = posed.all_joints[name].value
            if joint.nv == 1:  # a continuous joint's value is a point on the unit circle
                values = [value] if joint.nq == 1 else [np.cos(value), np.sin(value)]
                q[joint.idx_q : joint.idx_q + joint.nq] = values
        return q

    def assert_matches(self, scene, count=3):
        pin, placed = self._pin, self.shapes.createData()
        for name, joint in zip(self.model.names[1:], self.model.joints[1:]):
            if joint.nq == 1:
                limits = self.model.lowerPositionLimit, self.model.upperPositionLimit
                ours = scene.all_joints[name]
                assert (ours.lower, ours.upper) == tuple(each[joint.idx_q] for each in limits)
        for posed in (scene, *map(scene.posed, random_configurations(scene, count))):
            pin.framesForwardKinematics(self.model, self.data, self.configuration(posed))
            pin.updateGeometryPlacements(self.model, self.data, self.shapes, placed)
            expected = defaultdict(list)
            for link, each, pose in zip(self.links, self._objects(), placed.oMg):
                frame = self.data.oMf[each.parentFrame].homogeneous
                assert np.allclose(posed[link].pose, frame, 0, 1e-12), link
                expected[link].append(reach(*_coal_shape(each), pose.rotation, pose.translation))
            assert_same_reach(posed, expected, 1e-6)  # its mesh loader works in float32

    def verdicts(self, scene, configurations):
        """Return whether the surfaces of each of the scene's checked pairs meet."""
        pin, pairs = self._pin, scene.checked_pairs()
        self.shapes.removeAllCollisionPairs()
        for pair in pairs:
            self.shapes.addCollisionPair(pin.CollisionPair(*map(self.links.index, pair)))
        placed, rows = self.shapes.createData(), []
        for posed in map(scene.posed, configurations):
            q = self.configuration(posed)
            pin.computeCollisions(self.model, self.data, self.shapes, placed, q, False)
            rows.append([result.isCollision() for result in placed.collisionResults])
        return np.array(rows)


def _coal_shape(item):
    shape = item.geometry
    match kind := type(shape).__name__.lower():
        case "box":
            return kind, shape.halfSide
        case "sphere":
            return kind, [shape.radius]
        case "cylinder" | "capsule":
            return kind, [shape.radius, shape.halfLength]
    return "mesh", shape.points() if kind == "convex" else shape.vertices()
