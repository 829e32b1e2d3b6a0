"""Whether one shape holds a shell of another, where their surfaces don't meet.

Such a shell lies wholly on one side of a closed surface, so any of its points would tell. Its six
extreme points are asked instead: most shells are then ruled out by a box, a point that is too near
the surface to trust has others to speak for it, and what sticks out through a hole is not held.
"""

from collections.abc import Iterator
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from meshclash.bvh.collide.pair_list import collect
from meshclash.bvh.transform import infinity_norm
from meshclash.convex.shapes import Convex
from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.poses import Pose, inverse, load_pose, map_point
from meshclash.kernel.vectors import Vec3, highest, load3, lowest, magnitude, row_of, sub
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.operands import Operand, Shape, to_world
from meshclash.mesh.topology import Topology

_AXES = np.concatenate([np.eye(3), -np.eye(3)])

_MOST_SHELLS = 1 << 16  # at all the poses that are taken at once
_ROOM = 256
_DOUBT = 2.0**-40  # of the world's coordinates: a generous bound on the error of mapping them back

_probes: WeakKeyDictionary[Shape, Floats] = WeakKeyDictionary()


def find_enclosed(a: Operand, b: Operand, rows: Ints) -> tuple[Ints, Floats]:
    """Those of `rows` at which a mesh holds a shell of the other shape, and a point of both."""
    found = [*find_contained(a, b, rows), *find_contained(b, a, rows)]
    if not found:
        return rows[:0], np.empty((0, 3))
    return np.concatenate([at for at, _ in found]), np.concatenate([points for _, points in found])


def find_contained(inner: Operand, outer: Operand, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    """As `find_enclosed`, one way round and in pieces. A row comes once for each shell."""
    if not (isinstance(outer.shape, Mesh) and len(rows)):
        return
    probes, bounds = _probes_of(inner.shape), outer.shape._extent.bounds
    step = _MOST_SHELLS // max(len(probes), 1) + 1
    for start in range(0, len(rows), step):
        arguments = probes, inner.poses, bounds, outer.poses, rows[start : start + step]
        keys = collect(partial(_find_in_bounds, *arguments), _ROOM)
        if len(keys) and not outer.shape._interior.is_sheet:
            at, shells = np.divmod(keys, len(probes))
            world = to_world(inner.poses_at(at), probes[shells])
            held = _are_held(outer.shape, outer.poses_at(at), world)
            yield at[held], world[held, 0]


def _probes_of(shape: Shape) -> Floats:
    """(shells, 6, 3)."""
    if (probes := _probes.get(shape)) is None:
        probes = shape.support(_AXES)[None] if isinstance(shape, Convex) else _extremes(shape)
        _probes[shape] = probes
    return probes


def _extremes(mesh: Mesh) -> Floats:
    """Of each shell: the faces with area that are joined at their vertices."""
    topology = mesh._topology
    if mesh.degenerate.any():
        topology = Topology(topology.faces[~mesh.degenerate], topology.vertex_count)
    shell_of = np.full(len(mesh.vertices), -1)
    shell_of[topology.faces] = topology.component[:, None]
    points, shells = mesh.vertices[shell_of >= 0], shell_of[shell_of >= 0]
    extremes = np.empty((shells.max(initial=-1) + 1, len(_AXES), 3))
    for index, heights in enumerate(np.concatenate([points.T, -points.T])):
        tops = np.full(len(extremes), -np.inf)
        np.maximum.at(tops, shells, heights)
        topmost = np.flatnonzero(heights == tops[shells])
        extremes[shells[topmost], index] = points[topmost]
    return extremes


def _are_held(mesh: Mesh, poses: Floats, probes: Floats) -> Bools:
    """For (k, 6, 3) world points, whether all six are in the posed mesh."""
    inverses = np.linalg.inv(poses[:, :3, :3])
    local = (probes - poses[:, None, :3, 3]) @ inverses.transpose(0, 2, 1)
    size = np.abs(poses[:, :3, :3]).max(axis=(1, 2)) * np.abs(mesh.bounds).max()
    doubt = _DOUBT * np.abs(inverses).max(axis=(1, 2)) * (size + np.abs(poses[:, :3, 3]).max(1))
    heights = mesh.signed_distance(local) / doubt[:, None]
    held: Bools = (heights <= 1).all(axis=1)
    for index in np.flatnonzero((np.abs(heights) <= 1).all(axis=1)):
        pose = poses[index if len(poses) > 1 else 0]
        in_world = Mesh(to_world(pose[None], np.nan_to_num(mesh.vertices)[None])[0], mesh.faces)
        held[index] = in_world.contains(probes[index]).all()
    return held


@kernel
def _find_in_bounds(
    probes: Floats, inner_poses: Floats, bounds: Floats, outer_poses: Floats, rows: Ints, keys: Ints
) -> int:
    """Note each row and shell whose probes may all lie within the other shape's bounds."""
    count, low, high = 0, load3(bounds, 0), load3(bounds, 1)
    for row in rows:
        inner = load_pose(inner_poses, row_of(inner_poses, row))
        outer = load_pose(outer_poses, row_of(outer_poses, row))
        back = inverse(outer)
        size = infinity_norm(outer) * (magnitude(low) + magnitude(high)) + magnitude(outer.shift)
        error_bound = _DOUBT * infinity_norm(back) * size
        for shell in range(len(probes)):
            if _all_within(probes[shell], inner, back, low, high, error_bound):
                if count < len(keys):
                    keys[count] = row * len(probes) + shell
                count += 1
    return count


@inlined
def _all_within(
    points: Floats, pose: Pose, back: Pose, low: Vec3, high: Vec3, error_bound: float
) -> bool:
    for index in range(len(points)):
        point = map_point(back, map_point(pose, load3(points, index)))
        if magnitude(sub(point, lowest(highest(point, low), high))) > error_bound:
            return False
    return True
