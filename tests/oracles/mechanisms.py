"""Small mechanisms, and their kinematics by matrix exponentials."""

import numpy as np
import trimesh
from scipy.linalg import expm

import meshclash as mc
from oracles.soups import random_rotation


def box(low, high):
    return mc.Mesh.from_trimesh(trimesh.creation.box(bounds=[low, high]))


def placed(translation, linear=None):
    pose = np.eye(4)
    pose[:3, 3] = translation
    if linear is not None:
        pose[:3, :3] = linear
    return pose


def random_mechanism(seed):
    """A branching tree with every kind of joint, a mimic of a mimic, and sheared parts."""
    rng = np.random.default_rng(seed)
    ball = mc.Mesh.from_trimesh(trimesh.creation.icosphere(2, 0.35))
    shapes = ball, box([-0.6, -0.05, -0.05], [0.6, 0.05, 0.05]), box([-0.3] * 3, [0.3] * 3)
    scene = mc.Scene(units="m")
    for index, name in enumerate(["ground", *"abcdefg"]):
        linear = random_rotation(rng) @ np.diag([rng.choice([-1, 1]), *rng.uniform(0.6, 1.4, 2)])
        pose = placed(rng.uniform(-1.2, 1.2, 3), linear @ random_rotation(rng))
        scene.add(mc.Part(name, shapes[index % 3], pose))

    def joint(name, kind, **options):
        line = {"point": rng.uniform(-1, 1, 3), "axis": rng.normal(size=3)}
        return mc.Joint(name.upper(), kind, moves=name, **line, **options)

    scene.add_joint(
        joint("c", "prismatic", parent="B"),
        joint("a", "revolute"),
        joint("b", "continuous", parent="A", value=0.3),
        joint("d", "fixed", parent="C"),
        joint("e", "revolute", parent="D", mimic="A", multiplier=-1.5, offset=0.2),
        joint("f", "prismatic", parent="A", mimic="E", multiplier=0.2, offset=-0.1),
        joint("g", "revolute"),
    )
    return scene


def poses_by_exponentials(scene, configuration):
    joints, given = scene.all_joints, dict(zip(scene.joints, configuration))

    def value(joint):
        if joint.mimic:
            return joint.multiplier * value(joints[joint.mimic]) + joint.offset
        return given.get(joint.name, joint.value)

    def motion(joint):
        twist = np.zeros((4, 4))
        if joint.kind == "prismatic":
            twist[:3, 3] = joint.axis
        else:
            twist[:3, :3] = np.cross(np.eye(3), joint.axis)
            twist[:3, 3] = np.cross(joint.point, joint.axis)
        own = expm(twist * (value(joint) - joint.value))
        return motion(joints[joint.parent]) @ own if joint.parent else own

    motions = {name: motion(joint) for joint in joints.values() for name in joint.moves}
    return np.array([motions.get(part.name, np.eye(4)) @ part.pose for part in scene])


def poses_of(scene):
    return np.array([part.pose for part in scene])


def hinged(mesh, *obstacles):
    """A part named "mover" that turns about the z axis, among fixed parts."""
    scene = mc.Scene([mc.Part("mover", mesh), *obstacles])
    scene.add_joint(mc.Joint("turn", "continuous", moves="mover", axis=[0, 0, 1]))
    return scene


def pin_in_knuckle(gap, moving, sides=256):
    """A faceted pin of radius 1, whose corners pass the knuckle's flats at `gap` as it turns."""
    bore = (1 + gap) / np.cos(np.pi / sides)
    pin = trimesh.creation.cylinder(1, 3, sections=sides)
    knuckle = trimesh.creation.annulus(bore, 1.5, 1, sections=sides)
    meshes = {"pin": pin, "knuckle": knuckle}
    scene = mc.Scene(mc.Part(name, mc.Mesh.from_trimesh(mesh)) for name, mesh in meshes.items())
    scene.add_joint(
        mc.Joint("turn", "continuous", axis=[0, 0, 1]),
        mc.Joint("slide", "prismatic", moves=moving, axis=[0, 0, 1], parent="turn"),
    )
    return scene


def lidded_box(*obstacles, gap=1.0):
    """A lid of 100 x 60 x 1 mm, `gap` above its base, that opens about the y axis to 2 radians."""
    lid = mc.Part("lid", box([0, 0, 0], [100, 60, 1]))
    base = mc.Part("base", box([0, 0, -20 - gap], [100, 60, -gap]))
    scene = mc.Scene([base, lid, *obstacles], units="mm")
    scene.add_joint(mc.Joint("hinge", "revolute", moves="lid", axis=[0, -1, 0], lower=0, upper=2))
    return scene
