"""Searches for pairs of faces that meet, in chunks over all threads."""

import numpy as np

from meshclash.bvh.collide.mesh_mesh import find_between
from meshclash.bvh.collide.pair_list import MOST_POSES, FacePairs, collect, unpack
from meshclash.bvh.collide.self_intersection import find_within, label_corners
from meshclash.bvh.collide.vertex_fans import find_fans
from meshclash.bvh.layout import ROOT
from meshclash.kernel.arrays import Floats, Indices, Ints, Records
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.threads import run_chunks

_SLOT_CHUNK = 1 << 17
_NODE_CHUNK = 256
_POSE_CHUNK = 8
_ROOM = 1 << 17  # only the pages that get used cost anything


def pairs_within(handle: Records, welded: Indices, limit: int) -> tuple[FacePairs, bool]:
    """At most `limit` self-intersections, sorted, and whether they are all.

    `welded` gives equal vertices one number.
    """
    slots, nodes = int(handle["face_count"][0]), int(handle["node_count"][0])
    labels = np.zeros((3, slots + WIDTH), np.int32)
    run_chunks(
        lambda start, stop: label_corners(handle, welded, labels, start, stop), slots, _SLOT_CHUNK
    )
    fans = find_fans(handle, labels)
    counts = np.zeros(nodes // _NODE_CHUNK + 1, np.int64)

    def work(start: int, stop: int) -> Ints:
        # Only earlier chunks count, so the first `limit` pairs are the same on any threads.
        most = limit - int(counts[: start // _NODE_CHUNK].sum())
        first, last = ROOT + start, ROOT + stop
        keys = collect(
            lambda room: find_within(handle, labels, fans, first, last, most, room), _ROOM
        )
        counts[start // _NODE_CHUNK] = len(keys)
        return keys

    keys = np.concatenate(run_chunks(work, nodes - ROOT, _NODE_CHUNK))
    return unpack(np.sort(keys[:limit])), len(keys) <= limit


def pairs_between(
    handle_a: Records,
    handle_b: Records,
    poses_a: Floats,
    poses_b: Floats,
    *,
    first_only: bool = False,
    hasty: bool = False,
) -> FacePairs:
    """Sorted by pose, then faces. If `hasty`, at most one for each pose.

    Each stack of poses has a row for each pose, or one row for all.
    """
    hasty |= first_only
    handles = np.concatenate([handle_a.view(np.int64), handle_b.view(np.int64)]).view(
        handle_a.dtype
    )
    count = len(poses_b) if len(poses_a) == 1 else len(poses_a)
    if not (count and handles["face_count"].all()):
        return unpack(np.empty(0, np.int64))

    def work(start: int, stop: int) -> FacePairs:
        a, b = (poses if len(poses) == 1 else poses[start:stop] for poses in (poses_a, poses_b))
        keys = collect(lambda room: find_between(handles, a, b, hasty, room), _ROOM)
        keys.sort()
        pairs = unpack(keys)
        pairs.pose[:] += start
        return pairs

    pieces = run_chunks(work, count, MOST_POSES if hasty else _POSE_CHUNK)
    return pieces[0] if len(pieces) == 1 else FacePairs(*map(np.concatenate, zip(*pieces)))
