"""A pose as the position, rotation and scale that the inspector shows and edits."""

import math
import warnings
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.spatial.transform import Rotation

from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Floats

Quantity = Literal["position", "rotation", "scale"]


class PoseFields(NamedTuple):
    """The nine numbers of a pose.

    `rotation` is in degrees about the world's x axis, then y, then z. A mirrored pose has a
    negative x scale.
    """

    position: Floats
    rotation: Floats
    scale: Floats

    @classmethod
    def of(cls, pose: Floats) -> Self:
        scale = _scale(pose)
        with warnings.catch_warnings(action="ignore"):  # In gimbal lock, any solution will do.
            angles = _rotation(pose).as_euler("xyz", degrees=True)
        return cls(pose[:3, 3].copy(), angles.round(9) + 0.0, scale)


def with_number(pose: Floats, quantity: Quantity, axis: int, value: float) -> Floats:
    """Return the pose with one of its numbers changed. The others, and any shear, are kept."""
    if not math.isfinite(value) or (quantity == "scale" and value == 0):
        raise ArgumentError(f"the {quantity} cannot be {value:g}")
    changed = pose.copy()
    if quantity == "position":
        changed[axis, 3] = value
    elif quantity == "scale":
        changed[:3, axis] *= value / _scale(pose)[axis]
    else:
        angles = PoseFields.of(pose).rotation
        angles[axis] = value
        change = Rotation.from_euler("xyz", angles, degrees=True) * _rotation(pose).inv()
        changed[:3, :3] = change.as_matrix() @ pose[:3, :3]
    return changed


def _scale(pose: Floats) -> Floats:
    scale = np.linalg.norm(pose[:3, :3], axis=0)
    scale[0] *= np.sign(np.linalg.det(pose[:3, :3] / scale))
    return np.asarray(scale)


def _rotation(pose: Floats) -> Rotation:
    return Rotation.from_matrix(pose[:3, :3] / _scale(pose))
