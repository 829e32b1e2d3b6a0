"""The convex shapes. The primitives are centred on the origin, with their axis along z."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meshclash.convex.support import BOX, CONE, CYLINDER, HULL, SHAPE, support_each
from meshclash.convex.support_table import build_support_table
from meshclash.convex.triangulation import triangulate_hull
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats, as_length, as_stack, require_finite
from meshclash.kernel.arrays import Floats, Indices, read_only
from meshclash.kernel.lazy import lazy
from meshclash.kernel.memory import address_of

SUPPORT_FAILED = "a shape's support function failed, or gave a point that is not finite"

_MERIDIANS, _PARALLELS = 48, 24  # the grid of directions that samples a curved shape for drawing


@dataclass(frozen=True, eq=False)
class Convex:
    """The base class of the convex shapes. Shapes are immutable and can be pickled.

    To add a kind of your own, see `SupportShape`.
    """

    @lazy
    def bounds(self) -> Floats:
        """The (2, 3) minimum and maximum corners of the shape's bounding box."""
        return read_only(self._bounds())

    @property
    def vertices(self) -> Floats:
        """(n, 3) points on the surface: all its vertices, or a sample where it is curved."""
        return self._triangles[0]

    @property
    def faces(self) -> Indices:
        """(m, 3) outward triangles over `vertices`.

        A flat shape has them on both sides; a segment or a point has one without area.
        """
        return self._triangles[1]

    def support(self, directions: ArrayLike) -> Floats:
        """Return a farthest point of the shape along each direction, (3,) or (n, 3)."""
        stack = require_finite(as_stack(directions, "directions", (3,)), "directions")
        points = np.empty_like(stack)
        support_each(self._address, stack.reshape(-1, 3), points.reshape(-1, 3))
        if np.isnan(points).any():
            raise ArgumentError(SUPPORT_FAILED)
        return points

    def __reduce__(self) -> tuple[type[Convex], tuple[Any, ...]]:
        """Pickle only the arguments, since an address is valid in one process only."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @lazy
    def _address(self) -> int:
        """The address of the shape's `SHAPE` record, which is valid while the shape lives."""
        values = self._describe()
        record = np.zeros(1, SHAPE)
        low, high = self.bounds
        record["centre"], record["extents"] = (low + high) / 2, high - low
        for name, value in values.items():
            record[name] = address_of(value) if isinstance(value, np.ndarray) else value
        # If two threads get here at once, both use the record of the first.
        return address_of(vars(self).setdefault("_memory", (record, values))[0])

    @lazy
    def _triangles(self) -> tuple[Floats, Indices]:
        vertices, faces = triangulate_hull(self._outline())
        return read_only(vertices), read_only(faces)

    def _describe(self) -> dict[str, Any]:
        """Return the fields of the shape's `SHAPE` record. An array is stored as its address."""
        raise ArgumentError("Convex is only a base class: make a shape of your own by SupportShape")

    def _bounds(self) -> Floats:
        values = self._describe()
        corner = np.add(values.get("core", (0.0, 0.0, 0.0)), values.get("ball_radius", 0.0))
        return np.array([0.0 - corner, corner])

    def _outline(self) -> Floats:
        """Return points whose convex hull is the shape, or approximates it."""
        return self.support(outline_directions())

    def _check_lengths(self) -> None:
        for field in fields(self):
            vars(self)[field.name] = as_length(getattr(self, field.name), field.name)


@dataclass(frozen=True, eq=False)
class Sphere(Convex):
    """A solid ball."""

    radius: float

    def __post_init__(self) -> None:
        self._check_lengths()

    def _describe(self) -> dict[str, Any]:
        return {"kind": BOX, "ball_radius": self.radius}


@dataclass(frozen=True, eq=False, init=False)
class Box(Convex):
    """The box from `-half_extents` to `half_extents`, which are three lengths."""

    half_extents: Floats

    def __init__(self, half_extents: ArrayLike) -> None:
        lengths = require_finite(as_floats(half_extents, "half_extents"), "half_extents")
        if lengths.shape != (3,) or lengths.min() < 0:
            raise ArgumentError(f"half_extents must be three numbers, 0 or more, not {lengths}")
        vars(self)["half_extents"] = read_only(lengths.copy())

    def _describe(self) -> dict[str, Any]:
        return {"kind": BOX, "core": tuple(self.half_extents)}


@dataclass(frozen=True, eq=False)
class _Revolved(Convex):
    radius: float
    half_height: float

    def __post_init__(self) -> None:
        self._check_lengths()


@dataclass(frozen=True, eq=False)
class Capsule(_Revolved):
    """The points within `radius` of the segment from z = `-half_height` to `half_height`."""

    def _describe(self) -> dict[str, Any]:
        return {"kind": BOX, "core": (0.0, 0.0, self.half_height), "ball_radius": self.radius}


@dataclass(frozen=True, eq=False)
class Cylinder(_Revolved):
    """A cylinder with its caps at z = `-half_height` and `half_height`."""

    def _describe(self) -> dict[str, Any]:
        return {"kind": CYLINDER, "core": (self.radius, self.radius, self.half_height)}


@dataclass(frozen=True, eq=False)
class Cone(_Revolved):
    """A cone with its base at z = `-half_height` and its apex at `half_height`."""

    def _describe(self) -> dict[str, Any]:
        return {"kind": CONE, "core": (self.radius, self.radius, self.half_height)}


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Hull(Convex):
    """The convex hull of (n, 3) points. They may be interior, repeated, coplanar or collinear."""

    points: Floats

    def __init__(self, points: ArrayLike) -> None:
        stack = require_finite(as_stack(points, "points", (3,)), "points")
        if not stack.size:
            raise ArgumentError("points is empty: a hull needs at least one")
        vars(self)["points"] = read_only(stack.reshape(-1, 3).copy())

    def __repr__(self) -> str:
        return f"<Hull of {len(self.points)} points>"

    def _describe(self) -> dict[str, Any]:
        points, table, resolution = build_support_table(self.points.copy())
        sizes = {"count": len(points), "rows": len(table), "resolution": resolution}
        return {"kind": HULL, "numbers": points, "table": table, **sizes}

    def _bounds(self) -> Floats:
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    def _outline(self) -> Floats:
        return self.points


def outline_directions() -> Floats:
    """Return directions on a latitude-longitude grid, with a ring on each side of the equator."""
    north = np.linspace(1e-30, np.pi / 2, _PARALLELS // 2 + 1)
    around = np.linspace(0, 2 * np.pi, _MERIDIANS, endpoint=False)
    up, around = (grid.ravel() for grid in np.meshgrid([*north, *-north], around))
    return np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
