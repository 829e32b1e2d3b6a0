"""The verdict on one pair of parts."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.bvh.distance.mesh_mesh import distances_between
from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.memory import address_of
from meshclash.kernel.threads import run_each
from meshclash.kernel.vectors import NOWHERE, Vec3
from meshclash.mesh.interior import Interior
from meshclash.scene.clash.depth.bodies import BODY
from meshclash.scene.clash.depth.regions import ANYWHERE, BEHIND, IN_FRONT, INSIDE, ON, OUTSIDE
from meshclash.scene.clash.depth.search import largest_ball
from meshclash.scene.clash.reorient import rewound
from meshclash.scene.clash.result import ClashData, ClashOptions, Kind
from meshclash.scene.clash.tolerances import Size, default_tolerance
from meshclash.scene.part import Part, contacts_of, handle_of, naming

_FINEST = 1 / 32  # of the tolerance: the radius of the smallest ball that is looked for
_ABOVE_NOISE = 8.0
_FIN = 64.0  # a reach of this many thicknesses is that of a sheet, and not of a sharp corner
_NO_CONTACTS = np.empty((0, 2), np.int64), np.empty((0, 3))


class _Found(NamedTuple):
    size: float
    point: Vec3


_NOTHING = _Found(0.0, NOWHERE)


class _Material(NamedTuple):
    """What the instances of a mesh share."""

    interior: Interior
    is_sheet: bool
    sides: NDArray[np.int8]


class _Body:
    """A part as the search takes it."""

    def __init__(self, part: Part, size: Size, material: _Material) -> None:
        self.part, self.size, self.is_sheet = part, size, material.is_sheet
        record = np.zeros((), BODY)
        record["solid"], record["pose"] = material.interior.handle[0], part.pose
        record["sides"] = address_of(material.sides)
        self.record = record.tobytes()


class SurfaceJudge:
    """Judges pairs of some parts by their faces, on any threads."""

    def __init__(self, parts: Sequence[tuple[Part, Size]], terms: ClashOptions) -> None:
        one_of_each = {part.mesh: part for part, _ in parts}
        made = dict(zip(one_of_each, run_each(_material_of, list(one_of_each.values()))))
        self._materials = made  # the bodies hold their addresses
        self._bodies = {part: _Body(part, size, made[part.mesh]) for part, size in parts}
        self._terms = terms

    def __call__(self, a: Part, b: Part) -> ClashData | None:
        return _Pair(self._bodies[a], self._bodies[b], self._terms).verdict()


def _material_of(part: Part) -> _Material:
    with naming(part):
        interior = part.mesh._interior
    if not interior.is_closed:
        interior = rewound(part.mesh)._interior
    return _Material(interior, interior.is_sheet, np.zeros(len(part.mesh.faces), np.int8))


class _Pair:
    def __init__(self, a: _Body, b: _Body, terms: ClashOptions) -> None:
        self._default = default = default_tolerance(a.size, b.size)
        self._a, self._b, self._clearance = a, b, terms.clearance
        self._tolerance = default if terms.tolerance is None else terms.tolerance
        self._noise = a.size.noise + b.size.noise
        self._floor = max(_FINEST * min(default, self._tolerance), _ABOVE_NOISE * self._noise)
        self._span = max(min(a.size.diagonal, b.size.diagonal), self._floor)

    def verdict(self) -> ClashData | None:
        a, b = self._a, self._b
        if self._is_duplicate():
            # Copies meet at every face, which takes long to list and tells nothing new.
            self._contacts = _NO_CONTACTS
            overlap = self._overlap()
            return self._as("duplicate", overlap if overlap.size else _Found(0.0, _corner(a.part)))
        overlap = self._overlap()
        if overlap.size:
            if self._is_enclosed(a, b, overlap.size) or self._is_enclosed(b, a, overlap.size):
                return self._as("enclosed", overlap)
            return self._as(
                "overlapping" if overlap.size > self._tolerance else "touching", overlap
            )
        if len(points := self._contacts[1]):
            middle = points[np.square(points - points.mean(axis=0)).sum(axis=1).argmin()]
            return self._as("touching", _Found(0.0, tuple(middle.tolist())))
        return self._apart()

    def _as(self, kind: Kind, overlap: _Found) -> ClashData:
        return ClashData(kind, overlap.size, 0.0, self._tolerance, overlap.point)

    @cached_property
    def _contacts(self) -> tuple[Ints, Floats]:
        """The faces that meet, and a point of each pair."""
        contacts = contacts_of(self._a.part, self._b.part)
        return (contacts.pairs.copy(), contacts.points.copy()) if contacts else _NO_CONTACTS

    def _is_duplicate(self) -> bool:
        if self._a.record == self._b.record:
            return True
        both_ways = (self._a, self._b), (self._b, self._a)
        return not any(self._exceeds_tolerance(p, q, (ON, ANYWHERE)) for p, q in both_ways)

    def _overlap(self) -> _Found:
        """Where no material is shared, a fin of one part may yet cut through the other."""
        shared = self._shared_material()
        if shared.size > self._default or not len(self._contacts[0]):
            return shared
        crossing = self._crossing()
        return crossing if crossing.size > _FIN * shared.size else shared

    def _shared_material(self) -> _Found:
        a, b = self._a, self._b
        if a.is_sheet and b.is_sheet:
            return _NOTHING
        if a.is_sheet or b.is_sheet:
            return self._ball(*((a, b) if a.is_sheet else (b, a)), (ON, INSIDE))
        radius, centre = self._ball(a, b, (INSIDE, INSIDE))
        return _Found(2 * radius, centre)

    def _crossing(self) -> _Found:
        """A surface reaches through another as far as the shorter of its two sides does."""
        both_ways = (self._a, self._b), (self._b, self._a)
        sides = [(p, q, (ON, side)) for side in (BEHIND, IN_FRONT) for p, q in both_ways]
        least = min(self._default, self._tolerance)
        if all(self._ball(*side, 2 * least, whole=False).size > least for side in sides):
            return min(self._ball(*side) for side in sides)
        return _NOTHING

    def _is_enclosed(self, inner: _Body, outer: _Body, depth: float) -> bool:
        """A part thinner than the tolerance must be buried by more: it may just lie on top."""
        return (
            not outer.is_sheet
            and not self._exceeds_tolerance(inner, outer, (ON, OUTSIDE))
            and (inner.is_sheet or not self._exceeds_tolerance(inner, outer, (INSIDE, OUTSIDE)))
            and (depth > self._tolerance or self._exceeds_tolerance(inner, outer, (ON, INSIDE)))
        )

    def _apart(self) -> ClashData | None:
        a, b, touch = self._a.part, self._b.part, self._tolerance + self._noise
        poses = a.pose[None].copy(), b.pose[None].copy()
        found = distances_between(handle_of(a), handle_of(b), *poses, max(touch, self._clearance))[
            0
        ]
        gap = float(found["distance"])
        if gap > touch and gap >= self._clearance - self._noise:
            return None
        middle = tuple((0.5 * (found["point_a"] + found["point_b"])).tolist())
        kind: Kind = "near" if gap > touch else "touching"
        return ClashData(kind, 0.0, gap if gap > self._noise else 0.0, self._tolerance, middle)

    def _exceeds_tolerance(self, first: _Body, second: _Body, regions: tuple[int, int]) -> bool:
        limit = max(self._tolerance, self._floor)
        return self._ball(first, second, regions, 2 * limit).size > limit

    def _ball(
        self,
        first: _Body,
        second: _Body,
        regions: tuple[int, int],
        enough: float = math.inf,
        *,
        whole: bool = True,
    ) -> _Found:
        """Its radius is rounded down by the noise, so that it is never too large."""
        pairs, points = _NO_CONTACTS if regions[1] == ANYWHERE else self._contacts
        pairs = pairs if first is self._a else pairs[:, ::-1].copy()
        bodies = np.frombuffer(bytearray(first.record + second.record), BODY)
        radius, centre = largest_ball(
            bodies, regions, pairs, points, whole, self._floor, enough, self._span
        )
        return _Found(radius - self._noise, centre) if radius > self._noise else _NOTHING


def _corner(part: Part) -> Vec3:
    x, y, z = part.pose[:3] @ (*part.mesh.vertices[part.mesh.faces[0, 0]], 1.0)
    return float(x), float(y), float(z)
