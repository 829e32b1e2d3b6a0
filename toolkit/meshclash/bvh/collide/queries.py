"""Queries for pairs of intersecting faces, split into chunks over all threads."""

import numpy as np

from meshclash.bvh.collide.mesh_mesh import find_between
from meshclash.bvh.collide.pair_list import FacePairs, collect, unpack
from meshclash.bvh.collide.self_intersection import fill_vertex_ids, find_within
from meshclash.bvh.collide.vertex_fans import find_fans
from meshclash.bvh.layout import ROOT
from meshclash.kernel.arrays import Floats, Indices, Ints, Records
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.threads import run_chunks

_FACE_CHUNK = 1 << 17
_NODE_CHUNK = 256
_POSE_CHUNK = 8  # a key has room for 128 poses
_CAPACITY = 1 << 17  # pairs in a chunk's first buffer; memory pages that stay unused cost nothing


def pairs_within(handle: Records, welded: Indices, limit: int) -> tuple[FacePairs, bool]:
    """Return at most `limit` self-intersections, sorted, and whether the list is complete.

    `welded` maps each vertex to the index of one representative with the same coordinates.
    """
    faces, nodes = int(handle["face_count"][0]), int(handle["node_count"][0])
    ids = np.zeros((3, faces + WIDTH), np.int32)
    run_chunks(
        lambda start, stop: fill_vertex_ids(handle, welded, ids, start, stop), faces, _FACE_CHUNK
    )
    fans = find_fans(handle, ids)
    counts = np.zeros(nodes // _NODE_CHUNK + 1, np.int64)

    def search_nodes(start: int, stop: int) -> Ints:
        # Only earlier chunks use up the limit, so the result does not depend on the threads.
        remaining = limit - int(counts[: start // _NODE_CHUNK].sum())
        first, last = ROOT + start, ROOT + stop
        keys = collect(
            lambda out: find_within(handle, ids, fans, first, last, remaining, out), _CAPACITY
        )
        counts[start // _NODE_CHUNK] = len(keys)
        return keys

    keys = np.concatenate(run_chunks(search_nodes, nodes - ROOT, _NODE_CHUNK))
    return unpack(np.sort(keys[:limit])), len(keys) <= limit


def pairs_between(
    handle_a: Records, handle_b: Records, poses_a: Floats, poses_b: Floats
) -> FacePairs:
    """Return the intersecting faces of two meshes at each pose, sorted by pose and then by face.

    Each stack of poses has a row for each query, or one row for all.
    """
    # NumPy concatenates plain words much faster than records.
    words = np.concatenate([handle_a.view(np.int64), handle_b.view(np.int64)])
    handles = words.view(handle_a.dtype)
    count = len(poses_b) if len(poses_a) == 1 else len(poses_a)
    if not (count and handles["face_count"].all()):
        return unpack(np.empty(0, np.int64))

    def search_poses(start: int, stop: int) -> FacePairs:
        a, b = (poses if len(poses) == 1 else poses[start:stop] for poses in (poses_a, poses_b))
        keys = collect(lambda out: find_between(handles, a, b, out), _CAPACITY)
        keys.sort()
        pairs = unpack(keys)
        pairs.pose[:] += start
        return pairs

    chunks = run_chunks(search_poses, count, _POSE_CHUNK)
    return chunks[0] if len(chunks) == 1 else FacePairs(*map(np.concatenate, zip(*chunks)))
