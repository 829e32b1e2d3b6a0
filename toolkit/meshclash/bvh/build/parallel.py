"""Building a tree: its top on one thread, then its subtrees on all."""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.build.top_down import RUN, box_faces, grow
from meshclash.bvh.layout import FACE_WORDS, HANDLE, CHILD_REFS, NODE_WORDS, LocalSpace
from meshclash.kernel.arrays import Floats, Indices, Records, Singles
from meshclash.kernel.lanes import WIDTH
from meshclash.kernel.memory import address_of, aligned_empty
from meshclash.kernel.threads import run_chunks, run_each

_CHUNK = 1 << 15
_SMALLEST_GRAIN = 1 << 15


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
    put_off: Records
    depth: int


def build(vertices: Floats, faces: Indices, frame: LocalSpace) -> Storage:
    count = len(faces)
    leaves, order = (
        np.empty(count * FACE_WORDS + WIDTH, np.float32),
        np.empty(count + WIDTH, np.int32),
    )
    leaves[-WIDTH:] = order[-WIDTH:] = 0
    handle = np.zeros(1, HANDLE)
    handle["leaves"], handle["order"] = address_of(leaves), address_of(order)
    handle["vertices"], handle["faces"] = address_of(vertices), address_of(faces)
    handle["face_count"], handle["vertex_count"] = count, len(vertices)
    handle["centre"], handle["scale"] = frame

    boxes = aligned_empty(count * WIDTH, np.float32)
    run_chunks(lambda start, stop: box_faces(handle, boxes, start, stop), count, _CHUNK)
    grain = max(count // 4, _SMALLEST_GRAIN) if count > _SMALLEST_GRAIN else 0
    top = _grow(handle, boxes, (0, count, 0, 0), grain)
    runs = top.put_off[np.argsort(top.put_off["start"] - top.put_off["stop"], kind="stable")]
    subtrees = run_each(lambda run: _grow(handle, boxes, run, 0), runs.tolist())
    nodes = _graft(top, subtrees, runs["place"])

    handle["nodes"], handle["node_count"] = address_of(nodes), len(nodes)
    handle["depth"] = max(subtree.depth for subtree in (top, *subtrees))
    return Storage(handle, nodes, leaves, order, vertices, faces)


def _grow(handle: Records, boxes: Singles, run: tuple[int, ...], grain: int) -> _Subtree:
    """Room is made for the worst case, but only the pages that get used cost anything."""
    start, stop = run[:2]
    # Nodes with eight children, or only leaves, number under n/7; the others under n/64.
    most = (stop - start) // (WIDTH - 2) + 3
    nodes, runs = np.empty(most * NODE_WORDS, np.float32), np.empty(most if grain else 1, RUN)
    runs[0] = run
    node_count, run_count, depth = grow(handle, boxes, runs, nodes, nodes.view(np.int32), grain)
    return _Subtree(nodes.reshape(-1, NODE_WORDS)[:node_count], runs[1:run_count], depth)


def _graft(top: _Subtree, subtrees: list[_Subtree], places: Indices) -> Singles:
    """One array of nodes. Each subtree drops its node 0, and its root is linked from its place."""
    starts = np.cumsum([len(top.nodes), *(len(subtree.nodes) - 1 for subtree in subtrees)])
    nodes = aligned_empty(starts[-1] * NODE_WORDS, np.float32).reshape(-1, NODE_WORDS)
    nodes[: starts[0]] = top.nodes
    nodes.view(np.int32).reshape(-1)[places + CHILD_REFS] = starts[:-1]

    def copy(index: int) -> None:
        own = nodes[starts[index] : starts[index + 1]]
        own[:] = subtrees[index].nodes[1:]
        links = own.view(np.int32)[:, CHILD_REFS : CHILD_REFS + WIDTH]
        links += (links > 0) * np.int32(starts[index] - 1)

    run_each(copy, range(len(subtrees)))
    return nodes
