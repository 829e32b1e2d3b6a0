"""Boxes: the dynamic tree against rtree, in motion and on threads; three ways to all pairs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from rtree import index

import meshclash as mc
from harness import Row, race


def boxes_at(centres: np.ndarray, sizes: np.ndarray | float) -> np.ndarray:
    return np.stack([centres - sizes / 2, centres + sizes / 2], axis=1)


def random_boxes(rng: np.random.Generator, count: int, size: float = 0.02) -> np.ndarray:
    """In the unit cube, with sides up to `size`."""
    return boxes_at(rng.random((count, 3)), rng.uniform(0, size, (count, 3)))


def boxes(quick: bool) -> Iterator[Row]:
    """Small box queries among 50,000 random boxes, stacked."""
    rng = np.random.default_rng(0)
    stored, queries = random_boxes(rng, 50_000), random_boxes(rng, 10_000 if quick else 100_000)
    tree = mc.AABBTree()
    tree.insert_many(stored)
    low, high = stored[:, 0].copy(), stored[:, 1].copy()
    peer = index.Index((np.arange(len(stored)), low, high), properties=index.Property(dimension=3))
    corners = queries[:, 0].copy(), queries[:, 1].copy()
    ours, theirs = race(
        lambda: tree.overlaps_many(queries), lambda: peer.intersection_v(*corners), rounds=3
    )
    ids, counts = theirs.answer
    expected = np.stack([np.repeat(np.arange(len(queries)), counts.astype(np.int64)), ids], axis=1)
    if not np.array_equal(ours.answer, np.unique(expected, axis=0)):
        raise AssertionError("the tree and rtree find different boxes")
    seconds = ours.seconds / len(queries), theirs.seconds / len(queries)
    yield Row("boxes", "50k random boxes", "rtree", *seconds, f"the same {len(ids):,} rows")


def box_rays(quick: bool) -> Iterator[Row]:
    """Rays through 50,000 random boxes, stacked."""
    rng, tree = np.random.default_rng(2), mc.AABBTree()
    stored = random_boxes(rng, 50_000)
    tree.insert_many(stored)
    origins, directions = rays_through_cube(rng, 4_000 if quick else 40_000)
    sample = origins[:50, None], directions[:50, None]
    ours, brute = race(
        lambda: tree.raycast_many(origins, directions).rows,
        lambda: np.argwhere(mc.geometry.ray_aabb(*sample, stored).hit),
        rounds=2,
    )
    if not np.array_equal(np.unique(ours.answer[ours.answer[:, 0] < 50], axis=0), brute.answer):
        raise AssertionError("the tree and brute force find different boxes")
    seconds = ours.seconds / len(origins), brute.seconds / 50
    answers = f"the same; {len(ours.answer) / len(origins):.0f} boxes a ray"
    yield Row("box-rays", "50k random boxes", "brute force", *seconds, answers)


def rays_through_cube(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    origins = rng.normal(size=(count, 3))
    origins = 0.5 + 1.5 * origins / np.linalg.norm(origins, axis=1, keepdims=True)
    return origins, rng.random(origins.shape) - origins


def drift(quick: bool) -> Iterator[Row]:
    """A frame in which every box moves and all pairs are found, against a tree built anew."""
    for count in 2_000, 10_000:
        rng = np.random.default_rng(3)
        start = random_boxes(rng, count, count ** (-1 / 3))
        frames = start + np.arange(10)[:, None, None, None] * rng.normal(0, 0.002, (count, 1, 3))
        tree = mc.AABBTree()
        tree.insert_many(start)
        kept, rebuilt = race(partial(follow, tree, frames), partial(rebuild, frames), rounds=3)
        if not all(map(np.array_equal, kept.answer, rebuilt.answer)):
            raise AssertionError("an updated tree and a new one find different pairs")
        seconds = kept.seconds / len(frames), rebuilt.seconds / len(frames)
        yield Row("drift", f"{count:,} moving boxes", "a new tree", *seconds, "the same pairs")


def follow(tree: mc.AABBTree, frames: np.ndarray) -> list[np.ndarray]:
    found = []
    for bounds in frames:
        tree.update_many(range(len(bounds)), bounds)
        found.append(tree.pairs())
    return found


def rebuild(frames: np.ndarray) -> list[np.ndarray]:
    return [mc.overlapping_pairs(bounds) for bounds in frames]


def distributions(count: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(1)
    size = 0.7 * count ** (-1 / 3)  # so that a box overlaps about three others
    even = random_boxes(rng, count, 1.4 * size)
    centres = rng.random((count, 3))
    clusters = rng.random((20, 3))[rng.integers(20, size=count)] + rng.normal(0, 0.01, (count, 3))
    needles = np.where(np.eye(3)[rng.integers(3, size=count)], 30 * size, size / 10)
    return {
        "few": random_boxes(rng, 200, 0.15),
        "even": even,
        "even, many": random_boxes(rng, 10 * count, 0.65 * size),
        "clustered": boxes_at(clusters, size / 12),
        "along a line": boxes_at(centres * [count / 3, 1, 1], 1.0),
        "mixed sizes": boxes_at(centres, size * 0.1 / rng.random((count, 1)) ** 0.45),
        "huge among small": np.concatenate([even, random_boxes(rng, 10, 4.0)]),
        "needles": boxes_at(centres, needles)[: count // 5],
        "identical": np.repeat(even[:1], 1000, axis=0),
    }


def pairs(quick: bool) -> Iterator[Row]:
    """All pairs from an array of boxes. "Ours" is the default method, tree building included."""
    for name, bounds in distributions(5_000 if quick else 50_000).items():
        built = mc.AABBTree()
        built.insert_many(bounds)
        rivals = {m: partial(mc.overlapping_pairs, bounds, m) for m in ("sweep", "grid")}
        rivals["tree, already built"] = built.pairs
        tree, *others = race(partial(mc.overlapping_pairs, bounds), *rivals.values(), rounds=2)
        for method, other in zip(rivals, others):
            if not np.array_equal(tree.answer, other.answer):
                raise AssertionError(f"tree and {method} find different pairs in {name!r}")
            model, answers = f"{len(bounds):,} {name}", f"the same {len(tree.answer):,} pairs"
            yield Row("pairs", model, f"our {method}", tree.seconds, other.seconds, answers)


WORKLOADS = {"boxes": boxes, "pairs": pairs, "drift": drift, "box-rays": box_rays}
