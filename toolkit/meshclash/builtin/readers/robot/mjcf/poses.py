"""The pose of an MJCF element, from any of the five ways to write an orientation."""

import math
import re
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.transform import Rotation

from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers._xml import Element
from meshclash.builtin.readers.robot.attributes import choice, direction, invalid, numbers, vector

ORIENTATIONS = ("quat", "axisangle", "euler", "xyaxes", "zaxis")

_PARALLEL = 1e-7  # MuJoCo takes a direction for the z axis if the sine between them is less


class Angles(NamedTuple):
    """How a document writes angles."""

    unit: float  # in radians
    euler_sequence: str

    @classmethod
    def of(cls, compiler: Element) -> Self:
        if not re.fullmatch("[xyzXYZ]{3}", sequence := compiler.get("eulerseq", "xyz")):
            raise invalid(compiler, f"has eulerseq={sequence!r}, and needs three of x, y and z")
        in_degrees = choice(compiler, "angle", ("degree", "radian")) == "degree"
        return cls(math.pi / 180 if in_degrees else 1.0, sequence)


def pose_of(element: Element, angles: Angles) -> Floats:
    return rigid(_orientation(element, angles), vector(element, "pos", (0, 0, 0)))


def rigid(rotation: Floats, position: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, position
    return matrix


def quaternion(element: Element, key: str) -> Floats:
    """Return the rotation of an attribute in the order w, x, y, z."""
    values = direction(element, key, vector(element, key, (1, 0, 0, 0)))
    return np.array(Rotation.from_quat(np.roll(values, -1)).as_matrix())


def turning_z_to(unit: Floats) -> Floats:
    """Return the least rotation that takes the z axis to a unit vector."""
    sine = math.hypot(unit[0], unit[1])
    axis = np.array([1, 0, 0] if sine < _PARALLEL else [-unit[1] / sine, unit[0] / sine, 0])
    return _about(axis, math.atan2(sine, unit[2]))


def _orientation(element: Element, angles: Angles) -> Floats:
    match [key for key in ORIENTATIONS if element.get(key)]:
        case [] | ["quat"]:
            return quaternion(element, "quat")
        case ["axisangle" as key]:
            values = numbers(element, key, [4])
            return _about(direction(element, key, values[:3]), values[3] * angles.unit)
        case ["euler" as key]:
            return _euler(angles.euler_sequence, numbers(element, key, [3]) * angles.unit)
        case ["xyaxes" as key]:
            x, y = numbers(element, key, [6]).reshape(2, 3)
            x = direction(element, key, x)
            y = direction(element, key, y - x * (x @ y))
            return np.column_stack([x, y, np.cross(x, y)])
        case ["zaxis" as key]:
            return turning_z_to(direction(element, key, numbers(element, key, [3])))
        case several:
            raise invalid(element, f"has more than one orientation: {', '.join(several)}")


def _euler(sequence: str, radians: Floats) -> Floats:
    """An axis in lower case turns with the frame. One in upper case stays with the parent."""
    rotation = np.eye(3)
    for letter, angle in zip(sequence, radians):
        step = _about(np.eye(3)["xyz".index(letter.lower())], angle)
        rotation = rotation @ step if letter.islower() else step @ rotation
    return rotation


def _about(axis: Floats, angle: float) -> Floats:
    return np.array(Rotation.from_rotvec(axis * angle).as_matrix())
