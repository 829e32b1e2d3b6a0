"""The measurements of one pair of parts: how deep they overlap, and how far a surface strays.

Each part is measured as the solid that its mesh stands for (`mesh/solid/solid.py`). Every length
comes from the search in `depth/search.py`, which takes a region of each part and returns a lower
bound.

The depth is normally the overlap's thickness: the diameter of the largest ball inside both parts.
No ball fits in a sheet, and only a small one in a plate or a wire that is thinner than the
tolerance. For those, the depth is how far they extend into the other part, or through it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.bvh.collide.queries import pairs_between
from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.lazy import lazy
from meshclash.kernel.memory import address_of
from meshclash.kernel.vectors import NOWHERE, Vec3
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.solid import Solid, solid_of
from meshclash.scene.clash.boxes import ERROR_PER_NOISE, BoxBounds
from meshclash.scene.clash.depth.bodies import BODY
from meshclash.scene.clash.depth.holes import UNDETECTED_PROTRUSION
from meshclash.scene.clash.depth.regions import ANYWHERE, BEHIND, IN_FRONT, INSIDE, ON
from meshclash.scene.clash.depth.search import largest_ball
from meshclash.scene.clash.thin_parts import PosedSolid, depth_through
from meshclash.scene.clash.tolerances import PartScale, Tolerances
from meshclash.scene.part import Part, named_errors

# The smallest trial ball has this fraction of the tolerance as its radius. An overlap is then
# measured well before it matters: from a sixteenth of the tolerance.
_MIN_RADIUS_PER_TOLERANCE = 1 / 32
# Its radius is also at least this multiple of the noise, so that rounding is a small part of it.
_MIN_RADIUS_PER_NOISE = 8.0

# A part counts as thin where it extends into the other by this many times the overlap's thickness.
# The corner of a cube does so by 1.4 times, and a wedge by 4 times if its angle is 16 degrees.
_THIN_RATIO = 4.0

# Up to this many faces in two parts, trying each as a seed costs less than finding the contacts.
_FEW_FACES = 1500

Regions = tuple[int, int]


class Extent(NamedTuple):
    """A length that a search measured, and the centre of the ball that it comes from."""

    length: float
    point: Vec3


NO_EXTENT = Extent(0.0, NOWHERE)
_NO_BOUNDS = BoxBounds()


class Seeds(NamedTuple):
    """Where a search starts."""

    pairs: Ints = np.empty((0, 2), np.int64)  # of intersecting faces of the two boundaries
    points: Floats = np.empty((0, 3))  # a common point of each pair
    starts: Floats = np.empty((0, 3))  # more points to try
    on_faces: bool = False  # whether to try every face too
    max_step: float = math.inf  # of an ascent at first; a long step may end in another overlap


class Body:
    """A part and its solid."""

    def __init__(self, part: Part, scale: PartScale, solid: Solid) -> None:
        if solid.displacement > part.mesh.precision:  # closing a crack moved the surface further
            stretch = np.hypot.reduce(part.pose[:3, :3]).max()
            scale = scale._replace(rounding=float(stretch * solid.displacement))
        self.part, self.scale, self.solid = part, scale, solid
        self.poses = part.pose[None].copy()  # as the queries on BVHs take it

    @lazy
    def record(self) -> bytes:
        """The bytes of a `BODY` record, for the depth search."""
        solid, record = self.solid, np.zeros((), BODY)
        record["solid"], record["pose"] = solid.material._interior.handle[0], self.poses
        record["boundary"] = solid.boundary.bvh._handle[0]
        record["has_slits"] = solid.boundary is not solid.material
        record["material_sides"] = address_of(solid.boundary._derived(_material_sides))
        return record.tobytes()


def named_solid(part: Part) -> Solid:
    """Return a part's solid. An error names the part."""
    with named_errors(part):
        return solid_of(part.mesh)


def _material_sides(boundary: Mesh) -> NDArray[np.int8]:
    """Make the cache that `BODY` describes."""
    return np.zeros(len(boundary.faces), np.int8)


class Pair:
    """Two bodies. Each measurement is made only when it is asked for."""

    def __init__(
        self, a: Body, b: Body, tolerances: Tolerances, boxes: BoxBounds = _NO_BOUNDS
    ) -> None:
        self.a, self.b, self.tolerances, self.boxes = a, b, tolerances, boxes
        self._box_error = ERROR_PER_NOISE * tolerances.noise
        # A generous tolerance from the user must not make the measurements coarser.
        self._finer_tolerance = min(tolerances.default, tolerances.depth)
        self._min_radius = max(
            _MIN_RADIUS_PER_TOLERANCE * self._finer_tolerance,
            _MIN_RADIUS_PER_NOISE * tolerances.noise,
        )
        self._body_size = max(tolerances.diagonal, self._min_radius)

    @property
    def is_separated(self) -> bool:
        """Whether a plane separates the parts, but for a film too thin for any trial ball."""
        return self.boxes.penetration + self._box_error < self._min_radius / 2

    def sticks_out(self, body: Body) -> bool:
        """Return whether a body is sure to leave the other's box by more than the tolerance."""
        extent = self.boxes.a_sticks_out if body is self.a else self.boxes.b_sticks_out
        return extent - self._box_error > max(self.tolerances.depth, self._min_radius)

    def fills_boxes(self, ball: Extent) -> bool:
        """Return whether a ball is well over the tolerance, and the boxes allow no larger one."""
        a, b = self.a.solid.material._interior, self.b.solid.material._interior
        share = 1.0 if a.is_closed and b.is_closed else 1.0 - UNDETECTED_PROTRUSION
        return ball.length >= share * self._widest - 2 * self.tolerances.noise

    @lazy
    def _widest(self) -> float:
        """The diameter at which a ball fills the boxes' overlap, so that a search can stop.

        It is infinite for a sheet, and where stopping short by a rounding error could matter.
        """
        widest = self.boxes.width - self._box_error
        is_deep = widest > 2 * max(self.tolerances.depth, self._box_error)
        has_sheet = self.a.solid.is_sheet or self.b.solid.is_sheet
        return widest if is_deep and not has_sheet else math.inf

    @lazy
    def contacts(self) -> Seeds:
        """The seeds from the intersecting faces."""
        contacts = self.find_contacts()
        return Seeds(contacts.pairs.copy(), contacts.points.copy()) if contacts else Seeds()

    def find_contacts(self) -> Contacts:
        """Find the intersecting faces of the two boundaries."""
        a, b = self.a.solid.boundary, self.b.solid.boundary
        poses_a, poses_b = self.a.poses, self.b.poses
        found = pairs_between(a.bvh._handle, b.bvh._handle, poses_a, poses_b)
        return Contacts(found, posed(a, poses_a), posed(b, poses_b))

    @lazy
    def overlap(self) -> Extent:
        """The thickness. The contacts are not needed if other seeds find a ball that is largest."""
        if self._widest < math.inf:
            faces = len(self.a.solid.boundary.faces) + len(self.b.solid.boundary.faces)
            seeds = Seeds(starts=np.array([self.boxes.middle]), on_faces=faces <= _FEW_FACES)
            if self.fills_boxes(ball := self.thickness(seeds)):
                return ball
            if seeds.on_faces and not (ball.length or self.thickness(self.contacts).length):
                return NO_EXTENT  # Every seed has now been tried.
        return self.thickness()

    def thickness(self, seeds: Seeds | None = None) -> Extent:
        """Measure the largest ball inside two solids, or how far a sheet extends into a solid."""
        a, b = self.a, self.b
        if a.solid.is_sheet and b.solid.is_sheet:
            return NO_EXTENT
        if a.solid.is_sheet or b.solid.is_sheet:
            return self._largest_radius(a if a.solid.is_sheet else b, (ON, INSIDE), seeds)
        radius, centre = self._largest_radius(a, (INSIDE, INSIDE), seeds, self._widest / 2)
        return Extent(2 * radius, centre)

    def depth(self, thickness: Extent, seeds: Seeds | None = None) -> Extent:
        """Return the overlap's thickness or, if that is within the tolerance, any thin crossing."""
        if thickness.length > self.tolerances.depth:
            return thickness
        # Even with no tolerance, rounding at the rim of a hole must not count as a crossing.
        least = max(self._min_radius, _MIN_RADIUS_PER_TOLERANCE * self.tolerances.default)
        limit = max(self._finer_tolerance, _THIN_RATIO * max(thickness.length, least))
        crossing = max(
            self._penetration(self.a, thickness, limit, seeds),
            self._penetration(self.b, thickness, limit, seeds),
            self._crossing_of_sheets(limit, seeds),
        )
        if thickness.length and crossing.length <= self.tolerances.depth:
            a, b = (PosedSolid(body.solid, body.part.pose) for body in (self.a, self.b))
            through = depth_through(a, b, thickness.point, self.tolerances.depth)
            if through > self.tolerances.depth:
                return Extent(through, thickness.point)
        return crossing if crossing.length else thickness

    def depth_near(self, seeds: Seeds) -> Extent:
        """Measure the depth from some seeds alone."""
        thickness = self.thickness(seeds)
        return self.depth(thickness, seeds)

    def exceeds_tolerance(self, first: Body, regions: Regions) -> bool:
        """Return whether a ball with a radius over the tolerance fits in the regions."""
        limit = max(self.tolerances.depth, self._min_radius)
        seeds = Seeds(on_faces=True) if regions[1] == ANYWHERE else None
        return self._exceeds(limit, first, regions, seeds)

    def other_than(self, body: Body) -> Body:
        return self.b if body is self.a else self.a

    def _penetration(
        self, body: Body, thickness: Extent, limit: float, seeds: Seeds | None
    ) -> Extent:
        """Measure how far a fin or a thin wall of one solid extends into the other."""
        if body.solid.is_sheet or self.other_than(body).solid.is_sheet:
            return NO_EXTENT
        # The contacts lead to any other thin feature, and are much quicker to try than the faces.
        on_faces = body.solid.has_sheets or thickness.length > self._finer_tolerance
        on_faces |= thickness.length > 0 and not len(self.contacts.pairs)
        if self._exceeds(limit, body, (ON, INSIDE), seeds or self._seeds(on_faces=on_faces)):
            return self._largest_radius(body, (ON, INSIDE), seeds)
        return NO_EXTENT

    def _crossing_of_sheets(self, limit: float, seeds: Seeds | None) -> Extent:
        """Measure how far two sheets pass through each other.

        They cross only if each extends both in front of the other and behind it. The depth is the
        least of those four extents. A quick search from the contacts alone rules out most pairs.
        """
        if not (self.a.solid.has_sheets and self.b.solid.has_sheets):
            return NO_EXTENT
        searches = [(body, (ON, side)) for side in (BEHIND, IN_FRONT) for body in (self.a, self.b)]
        if all(self._exceeds(limit, *each, seeds or self.contacts) for each in searches):
            return min(self._largest_radius(*each, seeds) for each in searches)
        return NO_EXTENT

    def _seeds(self, *, on_faces: bool) -> Seeds:
        return Seeds(self.contacts.pairs, self.contacts.points, on_faces=on_faces)

    def _exceeds(self, limit: float, first: Body, regions: Regions, seeds: Seeds | None) -> bool:
        # Stopping at twice the limit leaves room for the result to be rounded down.
        return self._largest_radius(first, regions, seeds, 2 * limit).length > limit

    def _largest_radius(
        self, first: Body, regions: Regions, seeds: Seeds | None, stop_radius: float = math.inf
    ) -> Extent:
        """Run the depth search, by default from every seed.

        The noise is subtracted, so that the radius stays a lower bound.
        """
        pairs, points, starts, on_faces, max_step = seeds or self._seeds(on_faces=True)
        if not (on_faces or len(pairs) or len(starts)):
            return NO_EXTENT
        pairs = pairs if first is self.a else pairs[:, ::-1].copy()
        bodies = np.frombuffer(bytearray(first.record + self.other_than(first).record), BODY)
        lengths = self._min_radius, stop_radius, min(self._body_size, max_step)
        noise = self.tolerances.noise
        radius, centre = largest_ball(bodies, regions, pairs, points, starts, on_faces, *lengths)
        return Extent(radius - noise, centre) if radius > noise else NO_EXTENT
