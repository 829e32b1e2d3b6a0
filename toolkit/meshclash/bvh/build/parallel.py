"""Build a BVH by binned SAH: its top levels on one thread, then its subtrees on all threads.

`top_down.py` builds each piece, and `binned_sah.py` chooses the splits. The pieces depend only on
the mesh, so the tree is the same on any number of threads. The vertices must be finite.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.build.top_down import TASK, Bytes, box_faces, build_subtree, fill_leaves
from meshclash.bvh.layout import CHILD_REFS, FACE_WORDS, HANDLE, NODE_WORDS, LocalSpace
from meshclash.kernel.arrays import Floats, Indices, Records, Singles
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.memory import address_of, aligned_empty
from meshclash.kernel.threads import run_chunks, run_each

_CHUNK = 1 << 15
_MIN_GRAIN = 1 << 15


class Storage(NamedTuple):
    """A handle, with the arrays that must outlive it."""

    handle: Records
    nodes: Singles  # (n, NODE_WORDS)
    leaves: Singles
    order: Indices
    vertices: Floats
    faces: Indices


class _Subtree(NamedTuple):
    nodes: Singles
    deferred: Records  # the tasks left for other threads
    depth: int


def build(vertices: Floats, faces: Indices, space: LocalSpace) -> Storage:
    count = len(faces)
    leaves = aligned_empty(count * FACE_WORDS + WIDTH, np.float32)
    order = np.empty(count + WIDTH, np.int32)
    leaves[-WIDTH:] = order[-WIDTH:] = 0
    handle = np.zeros(1, HANDLE)
    handle["leaves"], handle["order"] = address_of(leaves), address_of(order)
    handle["vertices"], handle["faces"] = address_of(vertices), address_of(faces)
    handle["face_count"], handle["vertex_count"] = count, len(vertices)
    handle["centre"], handle["scale"] = space

    # The leaves are filled last, so their memory can hold the faces' boxes until then.
    boxes, leaf_sizes = leaves[: count * WIDTH], np.zeros(count, np.uint8)
    run_chunks(lambda start, stop: box_faces(handle, boxes, start, stop), count, _CHUNK)
    grain = max(count // 4, _MIN_GRAIN) if count > _MIN_GRAIN else 0
    top = _build_subtree(handle, boxes, leaf_sizes, (0, count, 0, 0), grain)
    nodes, depth = _finish(handle, boxes, leaf_sizes, top)
    handle["nodes"], handle["node_count"], handle["depth"] = address_of(nodes), len(nodes), depth
    run_chunks(lambda start, stop: fill_leaves(handle, leaf_sizes, start, stop), count, _CHUNK)
    return Storage(handle, nodes, leaves, order, vertices, faces)


def _finish(
    handle: Records, boxes: Singles, leaf_sizes: Bytes, top: _Subtree
) -> tuple[Singles, int]:
    """Build the subtrees that the top piece deferred. Return all the nodes, and the depth."""
    if not len(top.deferred):
        nodes = aligned_empty(top.nodes.size, np.float32).reshape(-1, NODE_WORDS)
        nodes[:] = top.nodes
        return nodes, top.depth
    tasks = top.deferred[np.argsort(top.deferred["start"] - top.deferred["stop"], kind="stable")]
    subtrees = run_each(
        lambda task: _build_subtree(handle, boxes, leaf_sizes, task, 0), tasks.tolist()
    )
    return _join(top, subtrees, tasks["offset"]), max(piece.depth for piece in (top, *subtrees))


def _build_subtree(
    handle: Records, boxes: Singles, leaf_sizes: Bytes, task: tuple[int, ...], grain: int
) -> _Subtree:
    """Run one task. Room is allocated for the worst case, but unused pages cost nothing."""
    start, stop = task[:2]
    # For n faces, fewer than n / 7 nodes have eight children or only leaves. Fewer than n / 64 are
    # of any other kind.
    max_nodes = (stop - start) // (WIDTH - 2) + 3
    nodes, tasks = (
        np.empty(max_nodes * NODE_WORDS, np.float32),
        np.empty(max_nodes if grain else 1, TASK),
    )
    tasks[0] = task
    node_count, task_count, depth = build_subtree(
        handle, boxes, tasks, nodes, nodes.view(np.int32), leaf_sizes, grain
    )
    return _Subtree(nodes.reshape(-1, NODE_WORDS)[:node_count], tasks[1:task_count], depth)


def _join(top: _Subtree, subtrees: list[_Subtree], offsets: Indices) -> Singles:
    """Concatenate the pieces' nodes, and renumber their child refs.

    Each subtree loses its node 0, and its root becomes the child at its offset in the top piece.
    """
    starts = np.cumsum([len(top.nodes), *(len(subtree.nodes) - 1 for subtree in subtrees)])
    nodes = aligned_empty(starts[-1] * NODE_WORDS, np.float32).reshape(-1, NODE_WORDS)
    nodes[: starts[0]] = top.nodes
    nodes.view(np.int32).reshape(-1)[offsets + CHILD_REFS] = starts[:-1]

    def copy(index: int) -> None:
        own = nodes[starts[index] : starts[index + 1]]
        own[:] = subtrees[index].nodes[1:]
        child_refs = own.view(np.int32)[:, CHILD_REFS : CHILD_REFS + WIDTH]
        child_refs += (child_refs > 0) * np.int32(starts[index] - 1)

    run_each(copy, range(len(subtrees)))
    return nodes
