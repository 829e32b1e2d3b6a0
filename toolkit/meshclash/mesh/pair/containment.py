"""Whether a mesh contains a component of another shape, given that their surfaces do not intersect.

Such a component lies wholly inside or wholly outside a closed surface, so a point-in-mesh test of
any one of its points would do. We test its six extreme points along the axes, called probes, for
three reasons. A bounding box rejects most components at once. If a probe is within rounding error
of the surface, the others give the answer. And a component that sticks out through a hole in an
open mesh is not counted as contained.
"""

import math
from collections.abc import Iterator
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from meshclash.bvh.collide.pair_list import collect
from meshclash.convex.shapes import Convex
from meshclash.kernel.arguments import MAX_MAGNITUDE
from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.poses import Pose, load_pose, map_point
from meshclash.kernel.vectors import Vec3, highest, load3, lowest, magnitude, row_of, sub
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.inverse_map import InverseMap, invert_pose, map_to_mesh, to_mesh
from meshclash.mesh.pair.operands import Operand, Shape, to_world
from meshclash.mesh.topology import Topology

_AXES = np.concatenate([np.eye(3), -np.eye(3)])

_BATCH = 1 << 16  # the most components, times poses, that are tested at once
_INITIAL_CAPACITY = 256
# A distance to a mesh is accurate to a few float64 roundings of the mesh's coordinates. This allows
# for 8,192, since a larger allowance only sends more probes to the slower test in world space.
_DISTANCE_ERROR = 2.0**-40

_convex_probes: WeakKeyDictionary[Convex, Floats] = WeakKeyDictionary()


def find_enclosed(a: Operand, b: Operand, rows: Ints) -> tuple[Ints, Floats]:
    """Find the `rows` in which either shape contains a component of the other, and a shared point.

    Only a mesh can be the container here. A row is listed once for each contained component.
    """
    found = [*find_contained(a, b, rows), *find_contained(b, a, rows)]
    if not found:
        return rows[:0], np.empty((0, 3))
    found_rows, points = zip(*found)
    return np.concatenate(found_rows), np.concatenate(points)


def find_contained(inner: Operand, outer: Operand, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Yield, in batches, the `rows` in which `outer` contains a component, and a point of each."""
    if not (isinstance(outer.shape, Mesh) and len(rows)):
        return
    probes, bounds = probes_of(inner.shape), outer.shape._extent.bounds
    step = _BATCH // max(len(probes), 1) + 1
    for start in range(0, len(rows), step):
        arguments = probes, inner.poses, bounds, outer.poses, rows[start : start + step]
        keys = collect(partial(_find_in_bounds, *arguments), _INITIAL_CAPACITY)
        if len(keys) and not outer.shape._interior.is_sheet:
            candidates, components = np.divmod(keys, len(probes))
            world = to_world(inner.poses_at(candidates), probes[components])
            contained = _contains_all(outer.shape, outer.poses_at(candidates), world)
            yield candidates[contained], world[contained, 0]


def probes_of(shape: Shape) -> Floats:
    """Return the extreme points of each of a shape's components, (components, 6, 3)."""
    if isinstance(shape, Mesh):
        return shape._derived(_extreme_vertices)
    if (probes := _convex_probes.get(shape)) is None:
        probes = _convex_probes[shape] = shape.support(_AXES)[None]
    return probes


def _extreme_vertices(mesh: Mesh) -> Floats:
    """Find each component's probes. Degenerate faces are no part of any component."""
    topology = mesh._topology
    if mesh.degenerate.any():
        topology = Topology(topology.faces[~mesh.degenerate], topology.vertex_count)
    component_of = np.full(len(mesh.vertices), -1)
    component_of[topology.faces] = topology.component[:, None]
    points, components = mesh.vertices[component_of >= 0], component_of[component_of >= 0]
    extremes = np.empty((components.max(initial=-1) + 1, len(_AXES), 3))
    for axis, projections in enumerate(np.concatenate([points.T, -points.T])):
        maxima = np.full(len(extremes), -np.inf)
        np.maximum.at(maxima, components, projections)
        extreme = np.flatnonzero(projections == maxima[components])
        extremes[components[extreme], axis] = points[extreme]
    return extremes


def _contains_all(mesh: Mesh, poses: Floats, probes: Floats) -> Bools:
    """For each row of (k, 6, 3) world points, test whether the posed mesh contains all six.

    A probe that is mapped to within the error bound of the surface may have changed sides, so it
    is ignored. If all six are that close, the mesh is moved to world space and tested there.
    """
    radius = float(np.abs(mesh.bounds).max())
    local, error_bounds = np.empty(probes.shape), np.empty(len(probes))
    map_to_mesh(poses, radius, np.ascontiguousarray(probes), local, error_bounds)
    # The comparisons below are false for a bound that overflowed, so those probes are ignored too.
    distances = mesh.signed_distance(np.nan_to_num(local).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE))
    margins = math.sqrt(3) * error_bounds[:, None] + _DISTANCE_ERROR * radius
    contained: Bools = ~np.any(distances > margins, axis=1)
    for row in np.flatnonzero(~np.any(np.abs(distances) > margins, axis=1)):
        pose = poses[row if len(poses) > 1 else 0]
        in_world = Mesh(to_world(pose[None], np.nan_to_num(mesh.vertices)[None])[0], mesh.faces)
        contained[row] = in_world.contains(probes[row]).all()
    return contained


@kernel
def _find_in_bounds(
    probes: Floats, inner_poses: Floats, bounds: Floats, outer_poses: Floats, rows: Ints, keys: Ints
) -> int:
    """Count the rows and components whose probes may all lie within the outer mesh's `bounds`.

    Each is written to `keys`, while there is room, as `row * len(probes) + component`.
    """
    count, low, high = 0, load3(bounds, 0), load3(bounds, 1)
    radius = max(magnitude(low), magnitude(high))
    for row in rows:
        inner = load_pose(inner_poses, row_of(inner_poses, row))
        outer = invert_pose(load_pose(outer_poses, row_of(outer_poses, row)), radius)
        for component in range(len(probes)):
            if all_within(probes[component], inner, outer, low, high):
                if count < len(keys):
                    keys[count] = row * len(probes) + component
                count += 1
    return count


@inlined
def may_contain(bounds: Floats, outer_pose: Pose, probes: Floats, inner_pose: Pose) -> bool:
    """Test whether all the probes of some component may lie within the outer mesh's `bounds`."""
    low, high = load3(bounds, 0), load3(bounds, 1)
    outer = invert_pose(outer_pose, max(magnitude(low), magnitude(high)))
    for component in range(len(probes)):
        if all_within(probes[component], inner_pose, outer, low, high):
            return True
    return False


@inlined
def all_within(points: Floats, inner: Pose, outer: InverseMap, low: Vec3, high: Vec3) -> bool:
    """Test whether the posed points may all lie within a box in the outer mesh's coordinates."""
    for index in range(len(points)):
        point = to_mesh(outer, map_point(inner, load3(points, index)))
        if magnitude(sub(point, lowest(highest(point, low), high))) > outer.error_bound:
            return False
    return True
