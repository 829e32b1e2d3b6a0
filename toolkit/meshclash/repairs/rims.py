"""Chain the boundary edges of a consistently wound surface into the rims of its holes."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from meshclash.kernel.arrays import Ints
from meshclash.mesh.topology import EdgeKind, Topology


def find_rims(topology: Topology, max_edges: int) -> list[Ints]:
    """Return the closed loops of boundary half-edges, as one (k, n) array for each length n.

    No loop passes a vertex twice, so two holes that touch at a vertex have a rim each.
    """
    half_edges = topology.half_edges(EdgeKind.OPEN)
    starts, ends = topology.ends(half_edges).T.tolist()
    by_length = defaultdict(list)
    for loop in _loops(starts, ends, _successors(topology, half_edges)):
        if len(loop) <= max_edges:
            by_length[len(loop)].append(loop)
    return [half_edges[np.array(loops)] for _, loops in sorted(by_length.items())]


def _successors(topology: Topology, half_edges: Ints) -> list[int]:
    """For each of the half-edges, return the index of the one that follows it, or -1.

    Where holes touch, several fans of faces meet at a vertex. A hole lies between two fans, so its
    rim arrives along one fan and leaves along the next.
    """
    starts, ends = topology.ends(half_edges).T.tolist()
    leaving_fan = topology.fan[half_edges].tolist()
    arriving_fan = topology.fan[half_edges - half_edges % 3 + (half_edges + 1) % 3].tolist()
    leaving, arriving = defaultdict(list), defaultdict(list)
    for index, (start, end) in enumerate(zip(starts, ends)):
        leaving[start].append(index)
        arriving[end].append(index)
    successors = [-1] * len(half_edges)
    for vertex, arrivals in arriving.items():
        departures = sorted(leaving[vertex], key=leaving_fan.__getitem__)
        arrivals.sort(key=arriving_fan.__getitem__)
        for arrival, departure in zip(arrivals, departures[1:] + departures[:1]):
            successors[arrival] = departure
    return successors


def _loops(starts: list[int], ends: list[int], successors: list[int]) -> Iterator[list[int]]:
    """Follow the edges, and cut off a loop whenever the path returns to one of its vertices."""
    is_visited = [False] * len(starts)
    for edge in range(len(starts)):
        path: dict[int, int] = {}  # the edge that leaves each vertex, in the order of the walk
        while edge >= 0 and not is_visited[edge]:
            is_visited[edge], path[starts[edge]] = True, edge
            loop = []
            while ends[edge] in path:
                loop.append(path.popitem()[1])
            if loop:
                yield loop[::-1]
            edge = successors[edge]
