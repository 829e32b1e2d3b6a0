"""The time of one frame of `meshclash demo aabb`, without rendering, against a time budget."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

import meshclash as mc
from harness import Row
from meshclash_viewers.demos import AABBDemo

BOXES, FRAME_BUDGET = 2000, 0.016


def demo_aabb(quick: bool) -> Iterator[Row]:
    """Time the median frame: move every box, update the tree, find the pairs, make the drawings."""
    demo, times = AABBDemo(), []
    demo.settings["boxes"], demo.settings["drift"] = BOXES, True
    for _ in range(120 if quick else 1200):
        start = time.perf_counter()
        demo.tick(1 / 60)
        demo.draw()
        times.append(time.perf_counter() - start)
    tree, bounds = demo.swarm.tree, demo.swarm.bounds
    tree.validate()
    if not np.array_equal(tree.pairs(), mc.overlapping_pairs(bounds, method="sweep")):
        raise AssertionError("the tree has not kept up with the boxes")
    answers = f"median of {len(times):,} frames; the pairs are those of a fresh sweep"
    median = statistics.median(times)
    yield Row("demo-aabb", f"{BOXES:,} boxes", "16 ms budget", median, FRAME_BUDGET, answers)


WORKLOADS = {"demo-aabb": demo_aabb}
