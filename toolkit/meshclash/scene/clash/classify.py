"""Classify one pair of parts by their surfaces: the kind of clash, its size and a point on it.

The kinds are tested in this order, and the first that fits is the answer.

1. duplicate: neither surface strays from the other by more than the tolerance.
2. The parts have a depth, which is the diameter of the largest ball inside both.
   - enclosed: one part sticks out of the other by no more than the tolerance.
   - overlapping: the depth exceeds the tolerance.
   - touching: it does not.
3. touching: some faces intersect, or the distance between the parts is within the tolerance.
4. near: the distance is under the clearance.

A sheet is a mesh with next to no inside, so no ball fits in it. Its depth in a solid is how far it
extends into the solid. The depth of two sheets is how far one passes through the other.

Whether faces intersect is decided exactly. Every length but the distance comes from the search in
`depth/search.py`, which takes a region of each part and returns a lower bound.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.bvh.distance.queries import distances_between
from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.lazy import lazy
from meshclash.kernel.memory import address_of
from meshclash.kernel.threads import run_each
from meshclash.kernel.vectors import NOWHERE, Vec3
from meshclash.mesh.interior import Interior
from meshclash.scene.clash.depth.bodies import BODY
from meshclash.scene.clash.depth.regions import ANYWHERE, BEHIND, IN_FRONT, INSIDE, ON, OUTSIDE
from meshclash.scene.clash.depth.search import largest_ball
from meshclash.scene.clash.reorient import reoriented
from meshclash.scene.clash.result import ClashData, ClashOptions, Kind
from meshclash.scene.clash.tolerances import PartScale, default_tolerance
from meshclash.scene.part import Part, contacts_of, named_errors

# The smallest trial ball has this fraction of the tolerance as its radius. An overlap is then
# measured well before it matters: from a sixteenth of the tolerance.
_MIN_RADIUS_PER_TOLERANCE = 1 / 32
# Its radius is also at least this multiple of the noise, so that rounding is a small part of it.
_MIN_RADIUS_PER_NOISE = 8.0

# A fin is a flap with no thickness on a solid. A surface counts as one if it passes through the
# other part by this many times the overlap's thickness. A solid wedge does so only if it is sharper
# than 1/64 of a radian, which is about one degree.
_FIN_RATIO = 64.0

_NO_CONTACTS = np.empty((0, 2), np.int64), np.empty((0, 3))


class _Extent(NamedTuple):
    """A length that a search measured, and the centre of the ball that it comes from."""

    length: float
    point: Vec3


_NO_EXTENT = _Extent(0.0, NOWHERE)


class _Solid(NamedTuple):
    """The data for inside tests, which all the instances of a mesh share."""

    interior: Interior
    is_sheet: bool
    material_sides: NDArray[np.int8]  # the cache that `BODY` describes


class _Body:
    """A part, with the bytes of its `BODY` record for the depth search."""

    def __init__(self, part: Part, scale: PartScale, solid: _Solid) -> None:
        self.part, self.scale, self.is_sheet = part, scale, solid.is_sheet
        record = np.zeros((), BODY)
        record["solid"], record["pose"] = solid.interior.handle[0], part.pose
        record["material_sides"] = address_of(solid.material_sides)
        self.record = record.tobytes()


class SurfaceClassifier:
    """Classifies pairs among the given parts. Several threads may call it at once."""

    def __init__(self, parts: Sequence[tuple[Part, PartScale]], options: ClashOptions) -> None:
        one_per_mesh = {part.mesh: part for part, _ in parts}
        solids = dict(zip(one_per_mesh, run_each(_solid_of, list(one_per_mesh.values()))))
        self._solids = solids  # kept alive here, because the bodies hold only their addresses
        self._bodies = {part: _Body(part, scale, solids[part.mesh]) for part, scale in parts}
        self._options = options

    def __call__(self, a: Part, b: Part) -> ClashData | None:
        """Return the clash between two parts, or `None` if they are far enough apart."""
        return _Pair(self._bodies[a], self._bodies[b], self._options).classify()


def _solid_of(part: Part) -> _Solid:
    with named_errors(part):
        interior = part.mesh._interior
    if not interior.is_closed:  # it has holes or flipped faces
        interior = reoriented(part.mesh)._interior
    return _Solid(interior, interior.is_sheet, np.zeros(len(part.mesh.faces), np.int8))


class _Pair:
    """The measurements of one pair, each made only if the classification needs it."""

    def __init__(self, a: _Body, b: _Body, options: ClashOptions) -> None:
        self._a, self._b, self._clearance = a, b, options.clearance
        self._default_tolerance = default = default_tolerance(a.scale, b.scale)
        self._tolerance = default if options.tolerance is None else options.tolerance
        # A generous tolerance from the user must not make the measurements coarser.
        self._finer_tolerance = min(default, self._tolerance)
        self._noise = a.scale.noise + b.scale.noise
        self._min_radius = max(
            _MIN_RADIUS_PER_TOLERANCE * self._finer_tolerance, _MIN_RADIUS_PER_NOISE * self._noise
        )
        self._body_size = max(min(a.scale.diagonal, b.scale.diagonal), self._min_radius)

    def classify(self) -> ClashData | None:
        a, b = self._a, self._b
        if self._is_duplicate():
            # Copies intersect at every face. Listing those pairs is slow and tells nothing new.
            self._contacts = _NO_CONTACTS
            depth = self._depth()
            return self._clash("duplicate", depth if depth.length else _at_a_vertex(a.part))
        depth = self._depth()
        if depth.length:
            if self._is_enclosed(a, b, depth.length) or self._is_enclosed(b, a, depth.length):
                return self._clash("enclosed", depth)
            kind: Kind = "overlapping" if depth.length > self._tolerance else "touching"
            return self._clash(kind, depth)
        if len(points := self._contacts[1]):
            most_central = points[np.square(points - points.mean(axis=0)).sum(axis=1).argmin()]
            return self._clash("touching", _Extent(0.0, tuple(most_central.tolist())))
        return self._classify_by_distance()

    def _clash(self, kind: Kind, depth: _Extent) -> ClashData:
        return ClashData(kind, depth.length, 0.0, self._tolerance, depth.point)

    @lazy
    def _contacts(self) -> tuple[Ints, Floats]:
        """The pairs of intersecting faces, (n, 2), and a common point of each pair, (n, 3)."""
        contacts = contacts_of(self._a.part, self._b.part)
        return (contacts.pairs.copy(), contacts.points.copy()) if contacts else _NO_CONTACTS

    def _is_duplicate(self) -> bool:
        """Return whether the Hausdorff distance between the surfaces is within the tolerance."""
        if self._a.record == self._b.record:  # the same mesh in the same pose
            return True
        both_ways = (self._a, self._b), (self._b, self._a)
        return not any(self._exceeds_tolerance(p, q, (ON, ANYWHERE)) for p, q in both_ways)

    def _depth(self) -> _Extent:
        """Measure the overlap. If it has next to no thickness, a sheet or a fin may yet cross."""
        thickness = self._thickness()
        if thickness.length > self._default_tolerance or not len(self._contacts[0]):
            return thickness
        crossing = self._crossing_depth()
        return crossing if crossing.length > _FIN_RATIO * thickness.length else thickness

    def _thickness(self) -> _Extent:
        """Measure the largest ball inside two solids, or how far a sheet extends into a solid."""
        a, b = self._a, self._b
        if a.is_sheet and b.is_sheet:
            return _NO_EXTENT
        if a.is_sheet or b.is_sheet:
            sheet, solid = (a, b) if a.is_sheet else (b, a)
            return self._largest_radius(sheet, solid, (ON, INSIDE))
        radius, centre = self._largest_radius(a, b, (INSIDE, INSIDE))
        return _Extent(2 * radius, centre)

    def _crossing_depth(self) -> _Extent:
        """Measure how far two surfaces pass through each other.

        They cross only if each extends both in front of the other and behind it. The depth is the
        least of those four extents. A quick search from the contacts alone rules out most pairs.
        """
        both_ways = (self._a, self._b), (self._b, self._a)
        searches = [(p, q, (ON, side)) for side in (BEHIND, IN_FRONT) for p, q in both_ways]
        limit = self._finer_tolerance
        quick = (self._largest_radius(*each, 2 * limit, seed_faces=False) for each in searches)
        if all(extent.length > limit for extent in quick):
            return min(self._largest_radius(*each) for each in searches)
        return _NO_EXTENT

    def _is_enclosed(self, inner: _Body, outer: _Body, depth: float) -> bool:
        return (
            not outer.is_sheet
            # The inner surface does not stick out.
            and not self._exceeds_tolerance(inner, outer, (ON, OUTSIDE))
            # Nor does the inner material, as it would if it covered a cavity of the outer part.
            and (inner.is_sheet or not self._exceeds_tolerance(inner, outer, (INSIDE, OUTSIDE)))
            # A part thinner than the tolerance passes both tests if it merely lies on top.
            and (depth > self._tolerance or self._exceeds_tolerance(inner, outer, (ON, INSIDE)))
        )

    def _classify_by_distance(self) -> ClashData | None:
        """Classify parts that neither overlap nor intersect. Noise never counts against them."""
        a, b, touching_limit = self._a.part, self._b.part, self._tolerance + self._noise
        poses = a.pose[None].copy(), b.pose[None].copy()
        max_distance = max(touching_limit, self._clearance)
        closest = distances_between(a.mesh.bvh, b.mesh.bvh, *poses, max_distance)[0]
        gap = float(closest["distance"])
        if gap > touching_limit and gap >= self._clearance - self._noise:
            return None
        middle = tuple((0.5 * (closest["point_a"] + closest["point_b"])).tolist())
        kind: Kind = "near" if gap > touching_limit else "touching"
        return ClashData(kind, 0.0, gap if gap > self._noise else 0.0, self._tolerance, middle)

    def _exceeds_tolerance(self, first: _Body, second: _Body, regions: tuple[int, int]) -> bool:
        """Return whether a ball with a radius over the tolerance fits in the regions."""
        limit = max(self._tolerance, self._min_radius)
        # Stopping at twice the limit leaves room for the result to be rounded down.
        return self._largest_radius(first, second, regions, 2 * limit).length > limit

    def _largest_radius(
        self,
        first: _Body,
        second: _Body,
        regions: tuple[int, int],
        stop_radius: float = math.inf,
        *,
        seed_faces: bool = True,
    ) -> _Extent:
        """Run the depth search. The noise is subtracted, so that the radius stays a lower bound."""
        pairs, points = _NO_CONTACTS if regions[1] == ANYWHERE else self._contacts
        pairs = pairs if first is self._a else pairs[:, ::-1].copy()
        bodies = np.frombuffer(bytearray(first.record + second.record), BODY)
        lengths = self._min_radius, stop_radius, self._body_size
        radius, centre = largest_ball(bodies, regions, pairs, points, seed_faces, *lengths)
        return _Extent(radius - self._noise, centre) if radius > self._noise else _NO_EXTENT


def _at_a_vertex(part: Part) -> _Extent:
    """Return a depth of 0 at some point of the part's surface."""
    x, y, z = part.pose[:3] @ (*part.mesh.vertices[part.mesh.faces[0, 0]], 1.0)
    return _Extent(0.0, (float(x), float(y), float(z)))
