"""Tessellating USD's primitive shapes. Every vertex lies on the true surface."""

import math
from itertools import product

import numpy as np

from meshclash.builtin.readers._arrays import Floats, Ints
from meshclash.builtin.readers.usd.records import Shape

DEFAULT_SEGMENTS = 64
_FEWEST_SEGMENTS = 8
_CUBE_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_CUBE_QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
_SQUARE = np.array([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)])


def chord_error(shape: Shape, segments: int) -> float:
    """Return a bound on how far the triangles are from the surface, with `segments` to a circle.

    A chord of a circle sags by r (1 - cos(pi / n)). A sphere sags so in each of two directions.
    """
    return _sag_radius(shape) * (1 - math.cos(math.pi / segments))


def segments_for(shape: Shape, error: float) -> int:
    """Return the segments for a chord error. A multiple of 4 keeps the shape's bounding box."""
    if error >= chord_error(shape, _FEWEST_SEGMENTS):
        return _FEWEST_SEGMENTS
    # This is the inverse of `chord_error`, by 1 - cos(x) = 2 sin(x / 2)^2.
    half_angle = 2 * math.asin(math.sqrt(error / _sag_radius(shape) / 2))
    return 4 * math.ceil(math.pi / max(half_angle, 1e-12) / 4)


def most_triangles(shape: Shape, segments: int) -> int:
    """Return a bound on the number of triangles that `tessellate` makes."""
    if shape.kind in ("Sphere", "Capsule"):
        return segments * (segments + 4)
    return 4 * segments if shape.kind in ("Cone", "Cylinder") else 12


def tessellate(shape: Shape, segments: int) -> tuple[Floats, Ints]:
    """Return vertices, and triangles that face outwards."""
    if shape.kind == "Cube":
        return _CUBE_CORNERS * shape.dimensions[0], _halves(_CUBE_QUADS)
    if shape.kind == "Plane":
        width, length = shape.dimensions
        # The width is along x, or along z if x is the axis. The length is along the third axis.
        sides = (width, length, 0) if shape.axis == 2 else (length, width, 0)
        vertices, faces = _SQUARE * sides, _halves(np.array([(0, 1, 2, 3)]))
    else:
        vertices, faces = _revolved(_profile(shape, segments), segments)
    return np.roll(vertices, shape.axis + 1, axis=1), faces


def _sag_radius(shape: Shape) -> float:
    if shape.kind in ("Sphere", "Capsule"):
        return 2 * max(shape.dimensions[-2:])
    return max(shape.dimensions[1:]) if shape.kind in ("Cone", "Cylinder") else 0.0


def _profile(shape: Shape, segments: int) -> Floats:
    """Return the outline as rows of radius and height, from the bottom pole to the top one."""
    if shape.kind == "Sphere":
        return _arc(shape.dimensions[0], 0, -math.pi / 2, math.pi / 2, segments)
    height, bottom, top = (*shape.dimensions, 0.0)[:3]  # a cone's top has no radius
    if shape.kind != "Capsule":
        return np.column_stack([(0, bottom, top, 0), np.array([-1, -1, 1, 1]) * height / 2])
    if height <= abs(bottom - top):  # one end's sphere contains the other's
        centre = math.copysign(height / 2, top - bottom)
        return _arc(max(bottom, top), centre, -math.pi / 2, math.pi / 2, segments)
    tangent = math.asin((bottom - top) / height)  # the latitude at which the side meets both ends
    lower = _arc(bottom, -height / 2, -math.pi / 2, tangent, segments)
    return np.vstack([lower, _arc(top, height / 2, tangent, math.pi / 2, segments)])


def _arc(radius: float, centre: float, start: float, end: float, segments: int) -> Floats:
    steps = math.ceil((end - start) / math.tau * segments - 1e-9)
    latitudes = np.linspace(start, end, max(steps, 1) + 1)
    radii = np.where(np.abs(latitudes) == math.pi / 2, 0, radius * np.cos(latitudes))
    return np.column_stack([radii, centre + radius * np.sin(latitudes)])


def _revolved(profile: Floats, segments: int) -> tuple[Floats, Ints]:
    """Turn an outline about z. Its first and last points are poles, with one vertex each."""
    rings = profile[profile[:, 0] > 0]
    rings = rings[np.diff(rings, axis=0, prepend=np.nan).any(axis=1)]  # as in a flat cylinder
    angles = np.arange(segments) * (math.tau / segments)
    radii, heights = rings.T[:, :, None]
    around = np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights)
    poles = [(0, 0, profile[0, 1]), (0, 0, profile[-1, 1])]
    vertices = np.vstack([np.stack(around, axis=-1).reshape(-1, 3), poles])
    # A pole is a ring whose vertices are all the same one. Its collapsed triangles are dropped.
    count = len(rings) * segments
    inner = np.arange(count).reshape(-1, segments)
    grid = np.vstack([np.full(segments, count), inner, np.full(segments, count + 1)])
    turned = np.roll(grid, -1, axis=1)
    faces = _halves(np.stack([grid[:-1], turned[:-1], turned[1:], grid[1:]], -1).reshape(-1, 4))
    return vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _halves(quads: Ints) -> Ints:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
