"""The camera that a scene file keeps."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CameraView:
    """A camera's position and target, in world units. `field_of_view` is vertical, in degrees."""

    eye: tuple[float, float, float]
    target: tuple[float, float, float]
    up: tuple[float, float, float] = (0.0, 1.0, 0.0)
    field_of_view: float = 45.0
