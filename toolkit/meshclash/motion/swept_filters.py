"""Float32 filters that prove boxes or triangles to stay apart for a whole interval of time.

Tree a moves and b is fixed. A point of a is at `x + s chord + s^2 bend`, for s in [-1, 1]. Its
*travel* along an axis n is the maximum of `s n . chord + s^2 n . bend`. As a maximum of affine
functions of the point, that is greatest at a corner of a box or a triangle. A pair stays apart if
its separation along some axis at s = 0, less the travel, exceeds a cutoff. Motion across the axis
costs nothing, which is what lets parts slide past each other.

The filters take eight pairs at once, in a `PairSpace`. `margins.py` derives their error.
"""

from typing import NamedTuple

from meshclash.bvh.distance.box_box import axis_cosines, guess_axis, slab_bounds
from meshclash.bvh.distance.oriented_slabs import Slabs
from meshclash.bvh.distance.pair_space import PairSpace, pair_boxes, to_pair_space
from meshclash.bvh.distance.traversal import ChildPairs
from meshclash.bvh.distance.triangle_triangle import axis_lengths, edge_axis
from meshclash.bvh.sat_filters import centroid_axis, normals, projections
from meshclash.bvh.transform import map_triangle
from meshclash.kernel.jit import inlined
from meshclash.kernel.lane_vectors import Triangles, Vectors, dots, greatest_of, least_of
from meshclash.kernel.lanes import Lanes, Mask, bits, maximum, minimum, select
from meshclash.kernel.poses import Pose, compose, map_transposed
from meshclash.kernel.vectors import ZERO, absolute, add, dot, scaled, sub
from meshclash.motion.margins import filter_error
from meshclash.motion.relative_motion import Parabolas


class Sweep(NamedTuple):
    """The motion of a over one interval, in the pair space of the interval's middle."""

    space: PairSpace
    cosines: Pose
    chord: Pose  # these two take a's local coordinates to vectors in the pair space
    bend: Pose
    cutoff: float  # a pair is clear if it keeps a greater separation


class BoxTest(NamedTuple):
    clear: Mask
    travel: Lanes
    size: Lanes  # the sum of the half extents of each child that was tested


class MovingTriangles(NamedTuple):
    middle: Triangles
    chord: Triangles
    bend: Triangles


@inlined
def make_sweep(space: PairSpace, parabolas: Parabolas, to_world: Pose, distance: float) -> Sweep:
    """Set up a test for a world `distance`. `to_world` maps a's local space, as a stands."""
    chord = _scaled_map(compose(parabolas.chord, to_world), 1.0 / space.unit)
    bend = _scaled_map(compose(parabolas.bend, to_world), 1.0 / space.unit)
    cutoff = distance / space.unit + space.error_bound + filter_error(chord, bend)
    return Sweep(space, axis_cosines(space), chord, bend, cutoff)


@inlined
def filter_boxes(sweep: Sweep, children: ChildPairs, slabs: tuple[Slabs, Slabs]) -> BoxTest:
    """Test eight pairs of boxes, each along the axis that about separates it best at s = 0."""
    boxes = children.boxes_a, children.boxes_b
    (low, high), mapped = boxes[0], pair_boxes(sweep.space, boxes[0], boxes[1])
    centre, half = scaled(add(low, high), 0.5), scaled(sub(high, low), 0.5)
    axis = guess_axis(sweep.space, sweep.cosines, mapped)
    separation = slab_bounds(sweep.space, boxes, slabs, mapped.between, axis)
    chord, chord_radius = _project_box(sweep.chord, centre, half, axis)
    bend, bend_radius = _project_box(sweep.bend, centre, half, axis)
    travel = (abs(chord) + chord_radius + maximum(0.0, bend + bend_radius)) / axis_lengths(axis)
    x, y, z = mapped.half_a if children.in_a else mapped.half_b
    return BoxTest(separation - travel > sweep.cutoff, travel, x + y + z)


@inlined
def _project_box(pose: Pose, centre: Vectors, half: Vectors, axis: Vectors) -> tuple[Lanes, Lanes]:
    """Return the centre and the radius of a mapped box's projection on an axis."""
    local = map_transposed(pose, axis)
    return dots(local, centre) + dot(axis, pose.shift), dots(absolute(local), half)


@inlined
def moving_triangles(sweep: Sweep, triangles: Triangles) -> MovingTriangles:
    """Map triangles from a's local space, with the motion of their corners."""
    return MovingTriangles(
        to_pair_space(sweep.space.a, triangles, ZERO),
        map_triangle(sweep.chord, triangles),
        map_triangle(sweep.bend, triangles),
    )


@inlined
def furthest_along(a: MovingTriangles, axis: Vectors) -> Lanes:
    """Return the greatest projection of each triangle on an axis, over the interval."""
    return greatest_of(
        _furthest_corner(a.middle[0], a.chord[0], a.bend[0], axis),
        _furthest_corner(a.middle[1], a.chord[1], a.bend[1], axis),
        _furthest_corner(a.middle[2], a.chord[2], a.bend[2], axis),
    )


@inlined
def may_approach(a: MovingTriangles, b: Triangles, active: Mask, cutoff: float) -> Mask:
    """Return the active lanes that no axis keeps more than `cutoff` apart. Cheap axes are first."""
    between = centroid_axis(a.middle, b)
    active &= ~_clear_along(_pointing(normals(b), between), a, b, cutoff)
    if bits(active):
        active &= ~_clear_along(between, a, b, cutoff)
        active &= ~_clear_along(_pointing(normals(a.middle), between), a, b, cutoff)
    if bits(active):
        active &= ~_clear_along(edge_axis(a.middle, b), a, b, cutoff)
    return active


@inlined
def _clear_along(axis: Vectors, a: MovingTriangles, b: Triangles, cutoff: float) -> Mask:
    """Test whether b stays more than `cutoff` ahead of a along an axis."""
    p, q, r = projections(axis, b)
    return least_of(p, q, r) - furthest_along(a, axis) > axis_lengths(axis) * cutoff


@inlined
def _furthest_corner(middle: Vectors, chord: Vectors, bend: Vectors, axis: Vectors) -> Lanes:
    return dots(axis, middle) + _travel(abs(dots(axis, chord)), dots(axis, bend))


@inlined
def _travel(linear: Lanes, quadratic: Lanes) -> Lanes:
    """Return the maximum of `linear s + quadratic s^2` for s in [0, 1]. `linear` is 0 or more."""
    s = minimum(linear / maximum(quadratic * -2.0, linear), 1.0)  # a NaN, from 0 / 0, becomes 1
    return maximum(0.0, s * (linear + s * quadratic))


@inlined
def _pointing(axis: Vectors, direction: Vectors) -> Vectors:
    return scaled(axis, select(dots(axis, direction) < 0.0, -1.0, 1.0))


@inlined
def _scaled_map(pose: Pose, factor: float) -> Pose:
    x, y, z, shift = pose
    return Pose(scaled(x, factor), scaled(y, factor), scaled(z, factor), scaled(shift, factor))
