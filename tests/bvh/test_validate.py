"""BVH.validate accepts what the build makes, and names each kind of damage."""

import numpy as np
import pytest

import meshclash as mc
from meshclash.bvh.layout import CHILD_REFS, ROOT, SIZES, UPPER
from oracles.points import lumpy_ball


class Parts:
    """Writable views of a new tree's arrays, and the child offsets of some of its children."""

    def __init__(self):
        self.bvh = mc.Mesh(*lumpy_ball()).bvh
        storage = self.bvh._storage
        self.words, self.leaves, self.order = storage.nodes.ravel(), storage.leaves, storage.order
        self.refs, self.depth = self.words.view(np.int32)[CHILD_REFS:], storage.handle["depth"]
        offsets = np.arange(len(self.words)).reshape(len(storage.nodes), -1)[ROOT:, :8].ravel()
        self.node, self.other_node = offsets[self.refs[offsets] > 0][:2]
        self.leaf, self.other_leaf = offsets[self.refs[offsets] < 0][:2]
        self.empty = offsets[self.refs[offsets] == 0][0]
        self.own_node = self.node // storage.nodes.shape[1]
        self.first_child = self.refs[self.node] * storage.nodes.shape[1]


def up(value):
    return np.nextafter(value, np.float32(np.inf))


def down(value):
    return np.nextafter(value, np.float32(-np.inf))


# Each gives an array, an index, a wrong value for it, and what the error must say.
DAMAGE = {
    "no root": lambda t: (t.refs, 0, 0, "root alone"),
    "ref past the end": lambda t: (t.refs, t.node, 10**6, "out of range"),
    "shared node": lambda t: (t.refs, t.node, t.refs[t.other_node], "one parent"),
    "lost node": lambda t: (t.refs, t.node, 0, "one parent"),
    "cycle to the root": lambda t: (t.refs, t.empty, t.own_node, "one parent"),
    "detached cycle": lambda t: (
        t.refs,
        [t.node, t.first_child],
        [t.refs[t.first_child], t.refs[t.node]],
        "cannot be reached",
    ),
    "wrong depth": lambda t: (t.depth, 0, t.depth[0] - 1, "its depth is"),
    "leaf with a size": lambda t: (t.words, t.leaf + SIZES, 1, "size"),
    "box in an empty lane": lambda t: (t.words, t.empty, 0, "empty lane"),
    "small root box": lambda t: (t.words, 0, up(t.words[0]), "its children's"),
    "small node box": lambda t: (t.words, t.node, up(t.words[t.node]), "its children's"),
    "NaN box": lambda t: (t.words, t.node, np.nan, "its children's"),
    "small leaf box": lambda t: (
        t.words,
        t.leaf + UPPER,
        down(t.words[t.leaf + UPPER]),
        "contain its faces",
    ),
    "shared leaf": lambda t: (t.refs, t.leaf, t.refs[t.other_leaf], "exactly once"),
    "leaf past the end": lambda t: (t.refs, t.leaf, -(10**6), "exactly once"),
    "repeated face": lambda t: (t.order, 0, t.order[1], "exactly one leaf"),
    "swapped faces": lambda t: (t.order, [0, 99], t.order[[99, 0]], "corners"),
    "moved corner": lambda t: (t.leaves, 5, up(t.leaves[5]), "corners"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_named(kind):
    tree = Parts()
    tree.bvh.validate()
    array, index, value, message = DAMAGE[kind](tree)
    array[index] = value
    with pytest.raises(mc.MeshclashError, match=f"the BVH is damaged: .*{message}"):
        tree.bvh.validate()


def test_a_local_space_that_is_too_small_is_named():
    bvh = Parts().bvh
    bvh._space = bvh._space._replace(scale=2 * bvh._space.scale)
    with pytest.raises(mc.MeshclashError, match="outside the local space"):
        bvh.validate()


def test_an_empty_tree_is_valid():
    bvh = mc.Mesh(np.empty((0, 3)), np.empty((0, 3), int)).bvh
    bvh.validate()
    assert bvh.statistics.leaves == 0
