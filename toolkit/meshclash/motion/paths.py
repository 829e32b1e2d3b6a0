"""The first contact of any of a mechanism's pairs, along straight lines in joint space.

A long path is cut into a few *windows*, and all pairs are searched in one before any in the next.
So little work is spent beyond the first contact. A kernel call ends after a fixed amount of work,
and each path's record says where the next call goes on.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from meshclash.bvh.layout import open_tree
from meshclash.bvh.transform import make_transform
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import broadcast
from meshclash.kernel.arrays import Bools, Floats, Indices, Ints, Record, Records
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.memory import array_at, stack_array
from meshclash.kernel.poses import load_pose
from meshclash.kernel.threads import run_chunks
from meshclash.kernel.vectors import greater, length, lesser, sub
from meshclash.motion.collisions import find_collisions
from meshclash.motion.kinematics import vector_of
from meshclash.motion.margins import float64_error
from meshclash.motion.mechanism import Mechanism
from meshclash.motion.relative_motion import (
    STEP,
    MotionBound,
    bound_motion,
    hinge_axis,
    make_chain,
    to_world,
)
from meshclash.motion.traversal import IMPACT, Query, Side, search

# One path's first contact, and how far its search has come.
CONTACT = np.dtype(
    [
        ("t", np.float64),
        ("point", np.float64, 3),
        ("pair", np.int64),  # -1 if there is none
        ("accuracy", np.float64),  # the coarsest of any pair
        ("window", np.int64),
        ("searched_pairs", np.int64),  # in that window
        ("searched_until", np.float64),  # for the next pair; 0 if it has not begun
    ],
    align=True,
)
_NO_CONTACT = np.array((math.inf, (math.nan,) * 3, -1, 0.0, 0, 0, 0.0), CONTACT)

_ACCURACY = 1 / 32  # the search's accuracy, as a share of a pair's tolerance
_MAX_TURN = 1e5  # radians; the time that a search takes grows with the number of turns
_WINDOW_TURN = 2.0  # the most radians that a joint turns in one window, if there are enough
_MAX_WINDOWS = 8
_PATH_CHUNK = 8
_WORK = 1 << 18  # pairs of nodes in one kernel call, which is some tens of milliseconds
_LIST_ROWS = 1 << 18  # memory pages that stay unused cost nothing


class Paths(NamedTuple):
    starts: Floats  # (n, joints)
    ends: Floats


class _Bodies(NamedTuple):
    links: Records
    bodies: Records
    boundings: Records
    handles: Records
    poses: Floats
    steps: Records  # room for one chain


class _Task(NamedTuple):
    a: int
    b: int
    clearance: float
    tolerance: float
    window: tuple[float, float]


def as_paths(start: Floats, end: Floats) -> tuple[tuple[int, ...], Paths]:
    """Broadcast configurations to paths, which are copies. Return the stack's shape too."""
    shape = start.shape[:-1]
    if start.shape != end.shape:
        shape, _ = broadcast(start=(start, 1), end=(end, 1))
    both = np.empty((2, *shape, start.shape[-1]))
    both[0], both[1] = start, end
    return shape, Paths(*both.reshape(2, math.prod(shape), start.shape[-1]))


def find_first_contacts(
    mechanism: Mechanism, paths: Paths, clearance: float, tolerances: Floats
) -> tuple[Records, Bools]:
    """Return each path's `CONTACT`, and which pairs are left out as they meet at its start, (n, k).

    A pair meets if it collides, or is within its tolerance. The others have their contact when
    their distance falls to `clearance`. A pair that keeps exactly that distance has none.
    """
    windows = _count_windows(mechanism.links, paths)
    meeting = find_collisions(mechanism, paths.starts, each_pair=True)
    contacts = np.full(len(meeting), _NO_CONTACT)
    bodies = mechanism.bodies, mechanism.boundings, mechanism.handles, mechanism.poses
    search_rows = partial(
        _search_paths, mechanism.links, *bodies, mechanism.pairs, tolerances, clearance, _WORK
    )

    def search_paths(start: int, stop: int) -> None:
        steps, lists = np.empty(len(mechanism.links), STEP), np.empty((_LIST_ROWS, 2), np.int32)
        span = slice(start, stop)
        rows = paths.starts[span], paths.ends[span], windows[span], meeting[span], contacts[span]
        while not search_rows(steps, lists, *rows):
            pass

    run_chunks(search_paths, len(contacts), _PATH_CHUNK)
    return contacts, meeting


def _count_windows(links: Records, paths: Paths) -> Ints:
    """Return the number of windows for each path, by its largest turn. Refuse too large a turn."""
    turns = np.zeros((len(paths.starts), 1))
    if paths.starts.size:
        rates = links["multiplier"] * links["turns"]
        turns = np.abs((paths.ends - paths.starts)[:, links["column"]] * rates)
        if (turn := turns.max()) > _MAX_TURN:
            raise ArgumentError(f"a joint turns by {turn:g} radians; the limit is {_MAX_TURN:g}")
    return np.array(np.minimum(turns.max(axis=1) // _WINDOW_TURN + 1, _MAX_WINDOWS), np.int64)


@kernel
def _search_paths(
    links: Records,
    bodies: Records,
    boundings: Records,
    handles: Records,
    poses: Floats,
    pairs: Ints,
    tolerances: Floats,
    clearance: float,
    work: int,
    steps: Records,
    lists: Indices,
    starts: Floats,
    ends: Floats,
    windows: Ints,
    meeting: Bools,
    contacts: Records,
) -> bool:
    """Go on with each path's search. Return true if all are done, and false to be called again."""
    arrays = _Bodies(links, bodies, boundings, handles, poses, steps)
    impact = stack_array(1, IMPACT)[0]
    impact.work = work
    for row in range(len(contacts)):
        contact, path = contacts[row], Paths(starts[row], ends[row])
        while contact.window < windows[row]:
            span = contact.window / windows[row], (contact.window + 1) / windows[row]
            for pair in range(contact.searched_pairs, len(pairs)):
                if not meeting[row, pair]:
                    task = _Task(pairs[pair, 0], pairs[pair, 1], clearance, tolerances[pair], span)
                    meeting[row, pair] = _search_pair(arrays, task, path, lists, impact, contact)
                if contact.searched_until == 0.0:
                    contact.searched_pairs += 1
                impact.work -= 1
                if impact.work < 0:
                    return False
            contact.window = windows[row] if contact.pair >= 0 else contact.window + 1
            contact.searched_pairs = 0
    return True


@out_of_line
def _search_pair(
    arrays: _Bodies, task: _Task, path: Paths, lists: Indices, impact: Record, contact: Record
) -> bool:
    """Go on with one pair's search in a window. Return whether the pair meets at the start."""
    a, b = task.a, task.b
    bound, reverse = _bound(arrays, a, b, path), _bound(arrays, b, a, path)
    gap = greater(_least_gap(bound, arrays.boundings[b]), _least_gap(reverse, arrays.boundings[a]))
    # Either body can be the mover. The search is quicker for the one that moves more gently.
    if (reverse.jerk, reverse.radius) < (bound.jerk, bound.radius):
        a, b, bound = b, a, reverse
    mover, target = _side(arrays, a), _side(arrays, b)
    ends = arrays.bodies[a].link, arrays.bodies[b].link
    extent = math.sqrt(3) * greater(mover.transform.world_size, target.transform.world_size)
    error = float64_error(arrays.links, ends, path.starts, path.ends, extent)
    accuracy = greater(_ACCURACY * task.tolerance, 4 * error)
    contact.accuracy = greater(accuracy, contact.accuracy)
    has_faces = len(mover.tree.faces) and len(target.tree.faces)
    if not has_faces or gap > greater(task.clearance, task.tolerance) + 2 * accuracy:
        return False
    chain = make_chain(arrays.links, ends[0], ends[1], path.starts, path.ends, arrays.steps)
    axis, start = hinge_axis(chain), greater(task.window[0], contact.searched_until)
    if start == 0.0:
        impact.t = math.inf
        at_rest = Query(mover, target, chain, axis, 0.0, task.tolerance, accuracy)
        search(at_rest, 0.0, 0.0, lists, impact)
        if impact.t == 0.0:
            return True
    clearance, impact.t = greater(task.clearance - 2 * accuracy, 0.0), contact.t
    query = Query(mover, target, chain, axis, bound.jerk, clearance, accuracy)
    until = search(query, start, lesser(contact.t, task.window[1]), lists, impact)
    contact.searched_until = 0.0 if until == math.inf else until
    if impact.t < contact.t:
        point = vector_of(impact.point)
        point = to_world(arrays.links, ends[1], path.starts, path.ends, impact.t, point)
        contact.t, contact.pair = impact.t, contact.searched_pairs
        contact.point[0], contact.point[1], contact.point[2] = point
    return False


@inlined
def _bound(arrays: _Bodies, mover: int, target: int, path: Paths) -> MotionBound:
    ends, ball = (arrays.bodies[mover].link, arrays.bodies[target].link), arrays.boundings[mover]
    chain = make_chain(arrays.links, ends[0], ends[1], path.starts, path.ends, arrays.steps)
    return bound_motion(chain, vector_of(ball.centre), ball.radius)


@inlined
def _least_gap(swept: MotionBound, ball: Record) -> float:
    """Return the distance from the ball that a mover stays in to the target's ball."""
    return float(length(sub(swept.centre, vector_of(ball.centre))) - swept.radius - ball.radius)


@inlined
def _side(arrays: _Bodies, body: int) -> Side:
    tree, pose = open_tree(arrays.handles[body]), load_pose(arrays.poses, body)
    bounding = arrays.boundings[body]
    slabs = array_at(bounding.slabs, (bounding.slab_words,), np.float32)
    return Side(tree, slabs, pose, make_transform(tree.space, pose))
