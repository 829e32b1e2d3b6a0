"""Test a mechanism's pairs for collision at many configurations, with the verdicts of `intersects`.

One kernel call takes a chunk of configurations through the kinematics, a test of world boxes, and
the search of `bvh/collide/`. Where surfaces are apart but one body may contain the other, which is
rare, the kernel marks the pair, and `mesh/pair/containment.py` decides.
"""

import numpy as np
from numpy.typing import NDArray

from meshclash.broadphase.boxes import load_box, overlap, posed_box, store_box
from meshclash.kernel.arrays import Bools, Floats, Ints, Record, Records
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.poses import Pose, compose, load_pose
from meshclash.kernel.threads import run_chunks
from meshclash.mesh.pair.containment import find_enclosed, may_contain
from meshclash.mesh.pair.operands import Operand
from meshclash.mesh.pair.surfaces import surfaces_meet
from meshclash.motion.kinematics import GROUND, identities, move_links, store_pose
from meshclash.motion.mechanism import Mechanism

_APART, _SURFACES_MEET, _MAY_CONTAIN = range(3)
_MAX_CHUNK = 1024  # configurations
_PAIRS_IN_CHUNK = 1 << 18  # pairs times configurations

Verdicts = NDArray[np.uint8]


def find_collisions(mechanism: Mechanism, configurations: Floats, each_pair: bool) -> Bools:
    """Return whether any pair collides at each configuration, (n,), or else each pair, (n, k)."""
    chunk = min(_PAIRS_IN_CHUNK // (len(mechanism.pairs) + 1) + 1, _MAX_CHUNK)

    def test(start: int, stop: int) -> Bools:
        return _test_chunk(mechanism, configurations[start:stop], each_pair)

    chunks = run_chunks(test, len(configurations), chunk)
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


def _test_chunk(mechanism: Mechanism, configurations: Floats, each_pair: bool) -> Bools:
    links, poses, pairs = mechanism.links, mechanism.poses, mechanism.pairs
    verdicts = np.zeros((len(configurations), len(pairs)), np.uint8)
    shapes = mechanism.bodies, mechanism.handles, mechanism.probes, poses
    scratch = identities(len(links)), poses.copy(), np.empty((len(poses), 2, 3))
    undecided = _test_pairs(links, *shapes, pairs, configurations, each_pair, *scratch, verdicts)
    hits: Bools = verdicts == _SURFACES_MEET
    if undecided:
        candidates = verdicts == _MAY_CONTAIN
        if not each_pair:
            candidates[hits.any(axis=1)] = False
        for pair in np.flatnonzero(candidates.any(axis=0)):
            rows = np.flatnonzero(candidates[:, pair])
            hits[rows[_find_contained(mechanism, pairs[pair], configurations[rows])], pair] = True
    return hits if each_pair else np.asarray(hits.any(axis=1))


def _find_contained(mechanism: Mechanism, pair: Ints, configurations: Floats) -> Ints:
    """Return the rows of the configurations at which one body of a pair contains the other."""
    meshes = (mechanism.meshes[body] for body in pair)
    a, b = map(Operand, meshes, mechanism.poses_at(configurations, pair))
    return find_enclosed(a, b, np.arange(len(configurations)))[0]


@kernel
def _test_pairs(
    links: Records,
    bodies: Records,
    handles: Records,
    probes: Floats,
    poses: Floats,
    pairs: Ints,
    configurations: Floats,
    each_pair: bool,
    motions: Floats,
    moved: Floats,
    boxes: Floats,
    verdicts: Verdicts,
) -> bool:
    """Fill `verdicts`, and return whether any is `_MAY_CONTAIN`.

    Without `each_pair`, a configuration is left at its first pair whose surfaces meet.
    """
    undecided = False
    for row in range(len(configurations)):
        move_links(links, configurations[row], motions)
        for index in range(len(bodies)):
            if row == 0 or bodies[index].link != GROUND:
                pose = compose(load_pose(motions, bodies[index].link), load_pose(poses, index))
                store_pose(moved, index, pose)
                store_box(boxes, index, posed_box(bodies[index].bounds, pose))
        for pair in range(len(pairs)):
            a, b = pairs[pair, 0], pairs[pair, 1]
            if overlap(load_box(boxes, a), load_box(boxes, b)):
                verdicts[row, pair] = verdict = _test_pair(bodies, handles, probes, moved, a, b)
                undecided |= verdict == _MAY_CONTAIN
                if verdict == _SURFACES_MEET and not each_pair:
                    break
    return undecided


@out_of_line
def _test_pair(
    bodies: Records, handles: Records, probes: Floats, poses: Floats, a: int, b: int
) -> int:
    if not (handles[a].face_count and handles[b].face_count):
        return _APART
    pose_a, pose_b = load_pose(poses, a), load_pose(poses, b)
    if surfaces_meet(handles[a], handles[b], pose_a, pose_b):
        return _SURFACES_MEET
    if _may_contain(bodies[a], pose_a, bodies[b], pose_b, probes):
        return _MAY_CONTAIN
    return _MAY_CONTAIN if _may_contain(bodies[b], pose_b, bodies[a], pose_a, probes) else _APART


@inlined
def _may_contain(
    outer: Record, outer_pose: Pose, inner: Record, inner_pose: Pose, probes: Floats
) -> bool:
    own_probes = probes[inner.first_probe : inner.last_probe]
    return may_contain(outer.bounds, outer_pose, own_probes, inner_pose)
