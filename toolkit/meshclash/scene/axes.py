"""Up axes, and the rotation from one to another."""

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.kernel.arrays import Floats

# The rows are the directions right, up and towards the viewer, as COLLADA defines them.
_TO_Y_UP = {
    "x": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
    "y": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
}


def as_up_axis(up: object) -> str | None:
    if up is None:
        return None
    if not (isinstance(up, str) and up.lower() in _TO_Y_UP):
        raise ArgumentError(f"up must be 'x', 'y', 'z' or None, not {up!r}")
    return up.lower()


def up_rotation(source: str, target: str) -> Floats:
    """Return the 4x4 rotation that turns the axis `source` into `target`. It is exact."""
    rotation = np.eye(4)
    rotation[:3, :3] = np.transpose(_TO_Y_UP[target]) @ np.array(_TO_Y_UP[source])
    return rotation
