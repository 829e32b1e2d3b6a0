"""The levels, statistics and invariants of a dynamic tree."""

from dataclasses import dataclass

import numpy as np

from meshclash.broadphase.nodes import MAX_DEPTH, MAX_SKEW, NONE
from meshclash.errors import MeshclashError
from meshclash.kernel.arrays import Floats, Ints, Records


@dataclass(frozen=True)
class TreeStatistics:
    """The size and quality of an `AABBTree`."""

    leaves: int
    height: int  # the most ancestors that a leaf has
    mean_depth: float  # the mean number of ancestors of a leaf
    area_ratio: float  # the SAH cost: the total area of the branches over that of the root
    bytes: int  # the memory of the nodes, free ones included


def levels(nodes: Records, root: int) -> list[Ints]:
    """List the nodes at each depth."""
    found: list[Ints] = []
    level = np.array([] if root == NONE else [root], np.int64)
    while len(level) and len(found) <= MAX_DEPTH:
        found.append(level)
        branches = level[nodes["height"][level] > 0]
        level = np.stack([nodes["left"][branches], nodes["right"][branches]], 1, dtype=np.int64)
        level = level.ravel()
    return found


def bounds_of(nodes: Records, indices: Ints | list[int] | int) -> Floats:
    return np.stack([nodes["low"][indices], nodes["high"][indices]], axis=-2)


def statistics(nodes: Records, root: int) -> TreeStatistics:
    if root == NONE:
        return TreeStatistics(0, 0, 0.0, 0.0, nodes.nbytes)
    by_depth = levels(nodes, root)
    used = nodes[np.concatenate(by_depth)]
    depths = np.repeat(np.arange(len(by_depth)), [len(level) for level in by_depth])
    leaf = used["height"] == 0
    sizes = used["high"] - used["low"]
    areas = (sizes * np.roll(sizes, 1, axis=1)).sum(axis=1)
    return TreeStatistics(
        leaves=int(leaf.sum()),
        height=len(by_depth) - 1,
        mean_depth=float(depths[leaf].mean()),
        area_ratio=float(areas[~leaf].sum() / areas[0]) if areas[0] else 0.0,
        bytes=nodes.nbytes,
    )


def validate(nodes: Records, root: int, leaves: dict[int, int], free: list[int]) -> None:
    """Raise if an invariant is broken. `leaves` maps each id to its node."""
    used = np.concatenate([np.empty(0, np.int64), *levels(nodes, root)])
    leaf_nodes = used[nodes["height"][used] == 0]
    branch_nodes = used[nodes["height"][used] != 0]
    branch = nodes[branch_nodes]
    left, right = nodes[branch["left"]], nodes[branch["right"]]
    invariants = {
        "each node is in use once, or free": sorted(used.tolist() + free) == [*range(len(nodes))],
        "ids name their leaves": dict(zip(nodes["id"][leaf_nodes].tolist(), leaf_nodes.tolist()))
        == leaves,
        "the root has no parent": root == NONE or nodes["parent"][root] == NONE,
        "children name their parent": (left["parent"] == branch_nodes)
        & (right["parent"] == branch_nodes),
        "heights add up": branch["height"] == 1 + np.maximum(left["height"], right["height"]),
        "siblings are balanced": abs(left["height"] - right["height"]) <= MAX_SKEW,
        "a branch's box is the union of its children's": (
            (branch["low"] == np.minimum(left["low"], right["low"]))
            & (branch["high"] == np.maximum(left["high"], right["high"]))
        ),
    }
    for invariant, holds in invariants.items():
        if not np.all(holds):
            raise MeshclashError(f"the tree is corrupt; it no longer holds that {invariant}")
