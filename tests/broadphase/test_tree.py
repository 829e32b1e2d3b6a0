import copy
import math
import pickle
import threading

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import meshclash as mc
from meshclash.broadphase.nodes import MAX_DEPTH, MAX_SKEW
from meshclash.broadphase.tree import storage_of
from oracles.boxes import all_pairs, exact_entry, overlap_table, random_boxes

UNIT = np.array([[0.0, 0, 0], [1, 1, 1]])

# Small integers, so that boxes often touch, coincide or are flat, and rays graze them.
vectors = st.tuples(*[st.integers(-4, 4)] * 3)
boxes = st.tuples(vectors, vectors).map(lambda corners: np.sort(corners, axis=0))


class TreeAgainstBruteForce(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.tree, self.model, self.removed = mc.AABBTree(), {}, []

    def pick(self, index):
        return list(self.model)[index % len(self.model)]

    @rule(box=boxes, value=st.integers())
    def insert(self, box, value):
        id = self.tree.insert(box, value)
        assert id not in self.model and id not in self.removed
        self.model[id] = box, value

    @rule(many=st.lists(boxes, max_size=20))
    def insert_many(self, many):
        ids = self.tree.insert_many(many)
        self.model |= {id: (box, None) for id, box in zip(ids.tolist(), many, strict=True)}

    @precondition(lambda self: self.model)
    @rule(moves=st.lists(st.tuples(st.integers(0, 99), boxes), max_size=5))
    def update(self, moves):
        self.tree.update_many([self.pick(i) for i, _ in moves], [box for _, box in moves])
        for index, box in moves:
            self.model[self.pick(index)] = box, self.model[self.pick(index)][1]

    @precondition(lambda self: self.model)
    @rule(index=st.integers(0, 99))
    def remove(self, index):
        self.removed.append(id := self.pick(index))
        assert self.tree.remove(id) == self.model.pop(id)[1]

    @rule(box=boxes)
    def overlaps(self, box):
        expected = [
            (id, value)
            for id, (own, value) in self.model.items()
            if overlap_table(own[None], box[None]).item()
        ]
        assert sorted(self.tree.overlaps(box)) == expected
        assert self.tree.overlaps_many([box]).tolist() == [[0, id] for id, _ in expected]

    @rule(origin=vectors, direction=vectors, t_max=st.sampled_from([0, 0.5, 2, math.inf]))
    def raycast(self, origin, direction, t_max):
        ts = {id: exact_entry(b, origin, direction, t_max) for id, (b, _) in self.model.items()}
        expected = sorted((float(t), id) for id, t in ts.items() if t is not None)
        found = [(t, id) for id, _, t in self.tree.raycast(origin, direction, t_max)]
        assert sorted(found) == expected
        assert [t for t, _ in found] == [t for t, _ in expected]
        rows, t = self.tree.raycast_many([origin], [direction], t_max)
        assert list(zip(t, rows[:, 1])) == expected

    @invariant()
    def agrees(self):
        self.tree.validate()
        assert list(self.tree) == list(self.model)
        assert not any(id in self.tree for id in self.removed)
        stored = np.reshape([box for box, _ in self.model.values()], (-1, 2, 3))
        assert np.array_equal(self.tree.pairs(), np.array(list(self.model))[all_pairs(stored)])


TestAgainstBruteForce = TreeAgainstBruteForce.TestCase
TestAgainstBruteForce.settings = settings(max_examples=30, stateful_step_count=40)


def filled(bounds):
    tree = mc.AABBTree()
    tree.insert_many(bounds, range(len(bounds)))
    return tree


def test_many_queries_agree_with_brute_force_through_churn():
    rng = np.random.default_rng(1)
    stored, queries = random_boxes(rng, 600, 0.3), random_boxes(rng, 2500, 0.5)
    tree = filled(stored)
    for _ in range(5):
        stored += rng.normal(0, 0.05, (600, 1, 3))
        tree.update_many(np.arange(600), stored)
        tree.validate()
    assert np.array_equal(tree.overlaps_many(queries), np.argwhere(overlap_table(queries, stored)))
    assert np.array_equal(tree.pairs(), all_pairs(stored))
    origins, directions = rng.uniform(0, 1, (600, 3)), rng.normal(size=(600, 3))
    ends = (stored[None] - origins[:, None, None]) / directions[:, None, None]
    entry, leave = ends.min(axis=2).max(axis=2).clip(0), ends.max(axis=2).min(axis=2)
    expected = sorted((ray, entry[ray, id], id) for ray, id in np.argwhere(entry <= leave))
    hits = tree.raycast_many(origins, directions)
    assert list(zip(hits.rows[:, 0], hits.t, hits.rows[:, 1])) == expected
    for id in rng.permutation(600):
        tree.remove(id)
        if id % 20 == 0:
            tree.validate()
    assert len(tree) == 0 and tree.boxes_by_depth() == []


STEPS = np.arange(2000.0)[:, None, None]
AWKWARD = {
    "sorted": UNIT + STEPS * [1, 0, 0],
    "identical": UNIT + 0 * STEPS,
    "one point": 0 * UNIT + 0 * STEPS,
    "points on a line": 0 * UNIT + STEPS * [1, 0, 0],
    "nested, growing": (UNIT - 0.5) * 1.1**STEPS,
    "nested, shrinking": (UNIT - 0.5) * 0.9**STEPS,
    "ever further apart": UNIT + 1.1**STEPS,
}


@pytest.mark.parametrize("bulk", [False, True])
@pytest.mark.parametrize("name", AWKWARD)
def test_it_stays_shallow(name, bulk):
    tree = filled(AWKWARD[name] if bulk else [])
    for box in [] if bulk else AWKWARD[name]:
        tree.insert(box)
    tree.validate()
    assert tree.statistics().height <= 2.5 * math.log2(len(tree))


@pytest.mark.parametrize("bulk", [False, True])
def test_rods_are_grouped_by_direction(bulk):
    rng = np.random.default_rng(5)
    low, direction = rng.random((3000, 3)), rng.integers(3, size=3000)
    rods = np.stack([low, low + 0.001 + np.eye(3)[direction]], axis=1)
    tree = filled(rods if bulk else rods[:1])
    tree.insert_many(rods[len(tree) :])
    apart = sum(filled(rods[direction == axis]).statistics().area_ratio for axis in range(3))
    assert tree.statistics().area_ratio < apart


def test_balance_bounds_the_depth():
    fewest_leaves = [1]
    for height in range(1, MAX_DEPTH + 1):
        fewest_leaves.append(fewest_leaves[-1] + fewest_leaves[max(height - 1 - MAX_SKEW, 0)])
    assert fewest_leaves[-1] > 2**31


def test_a_ray_through_a_corner_is_never_lost_to_rounding():
    rng = np.random.default_rng(2)
    stored = random_boxes(rng, 400, 0.01)
    origins = rng.normal(size=(400, 3))
    directions = np.where(rng.random((400, 3)) < 0.5, stored[:, 0], stored[:, 1]) - origins
    found = {tuple(row) for row in filled(stored).raycast_many(origins, directions).rows.tolist()}
    touched = [i for i, case in enumerate(zip(stored, origins, directions)) if exact_entry(*case)]
    assert 100 < len(touched) < 400
    assert all((i, i) in found for i in touched)


@pytest.mark.parametrize(
    ("origin", "direction"),
    [
        ([np.nan, 0, 0], [1, 0, 0]),
        ([-np.inf, 0, 0], [1, 0, 0]),
        ([0, 0, 0], [np.inf, 0, 0]),
        ([0, 0, 0], [1, np.nan, 0]),
        ([0, 0, 0], [0, 0, 0]),
    ],
)
def test_an_invalid_ray_hits_nothing(origin, direction):
    tree = filled([UNIT, UNIT])
    assert list(tree.raycast(origin, direction)) == []
    assert tree.raycast_many(origin, direction).rows.shape == (0, 2)


def test_a_ray_in_a_face_hits_whatever_the_sign_of_zero():
    assert list(filled([UNIT]).raycast([-2, 1, 0], [1, -0.0, 0.0])) == [(0, 0, 2.0)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tree: tree.insert(UNIT[::-1]), "inverted"),
        (lambda tree: tree.insert(UNIT + np.inf), "finite"),
        (lambda tree: tree.insert([UNIT, UNIT]), "shape"),
        (lambda tree: tree.insert_many([UNIT, UNIT * np.nan]), r"bounds\[1, 0, 0\] is nan"),
        (lambda tree: tree.insert_many([UNIT], "ab"), "2 values for 1"),
        (lambda tree: tree.update(0, UNIT[::-1]), "inverted"),
        (lambda tree: tree.update(1, UNIT), "id 1 has been removed"),
        (lambda tree: tree.update_many([0, 7], [UNIT + 5, UNIT]), "id 7 was never issued"),
        (lambda tree: tree.update_many([0], [UNIT, UNIT]), "1 ids for 2"),
        (lambda tree: tree.remove(-1), "never issued"),
        (lambda tree: tree.remove(0.0), "integer"),
        (lambda tree: tree.ancestors(None), "integer"),
        (lambda tree: tree.overlaps(UNIT[::-1]), "inverted"),
        (lambda tree: tree.raycast([0, 0], [1, 0]), "origin"),
        (lambda tree: tree.raycast(UNIT, UNIT), "raycast_many"),
        (lambda tree: tree.raycast([0, 0, 0], [1, 0, 0], np.nan), "t_max"),
    ],
)
def test_bad_arguments_change_nothing(call, message):
    tree = filled([UNIT, UNIT, UNIT + 1])
    tree.remove(1)
    tree.insert(UNIT)
    before = pickle.dumps(tree)
    with pytest.raises(mc.ArgumentError, match=message):
        call(tree)
    assert pickle.dumps(tree) == before


@pytest.mark.parametrize("steps", [0, 1])
@pytest.mark.parametrize(
    "change", [lambda t: t.insert(UNIT), lambda t: t.remove(0), lambda t: t.update(0, UNIT + 1)]
)
def test_a_change_during_a_query_is_an_error(change, steps):
    tree = filled([UNIT] * 3)
    queries = tree.overlaps(UNIT), tree.raycast([0, 0, 0], [1, 1, 1])
    for query in queries * steps:
        next(query)
    change(tree)
    for query in queries:
        with pytest.raises(mc.MeshclashError, match="changed during a query"):
            next(query)


def test_threads_can_share_a_tree():
    stored = random_boxes(np.random.default_rng(3), 500, 0.1)
    tree = filled(stored)
    mover = threading.Thread(
        target=lambda: [tree.update_many(range(500), stored[::way]) for way in [-1, 1] * 10]
    )
    mover.start()
    counts = {len(tree.pairs()) for _ in range(20)}
    mover.join()
    assert counts == {len(all_pairs(stored))}


@pytest.mark.parametrize("clone", [copy.copy, lambda tree: pickle.loads(pickle.dumps(tree))])
def test_a_copy_is_its_own_tree_and_behaves_the_same(clone):
    stored = random_boxes(np.random.default_rng(4), 100, 0.3)
    tree = filled(stored)
    twin = clone(tree)
    for each in tree, twin:
        each.remove(5)
        assert each.insert(UNIT, "new") == 100
        each.validate()
    assert list(twin.overlaps(UNIT)) == list(tree.overlaps(UNIT))
    assert np.array_equal(twin.bounds(7), stored[7]) and twin.value(100) == "new"


def test_ancestors_levels_and_statistics():
    tree = filled([UNIT, UNIT + 1, UNIT + 9])
    assert tree.ancestors(0).tolist() == [[[0] * 3, [2] * 3], [[0] * 3, [10] * 3]]
    assert [len(level) for level in tree.boxes_by_depth()] == [1, 2, 2]
    statistics = tree.statistics()
    assert (statistics.leaves, statistics.height) == (3, 2)
    assert (statistics.mean_depth, statistics.area_ratio) == pytest.approx((5 / 3, 1.04))
    assert filled([UNIT]).ancestors(0).shape == (0, 2, 3)


@pytest.mark.parametrize("field", ["low", "parent", "height"])
def test_validate_finds_damage(field):
    tree = filled([UNIT, UNIT + 1, UNIT + 9])
    nodes, root = storage_of(tree)
    nodes[field][root] += 1
    with pytest.raises(mc.MeshclashError, match="corrupt"):
        tree.validate()
