"""Boxes by brute force, and a ray against a box in rational arithmetic."""

from fractions import Fraction

import numpy as np


def random_boxes(rng, count, size, span=1.0):
    low = rng.uniform(0, span, (count, 3))
    return np.stack([low, low + rng.uniform(0, size, (count, 3))], axis=1)


def overlap_table(a, b):
    return ((a[:, None, 0] <= b[None, :, 1]) & (b[None, :, 0] <= a[:, None, 1])).all(axis=-1)


def all_pairs(boxes):
    return np.argwhere(np.triu(overlap_table(boxes, boxes), 1))


def exact_entry(box, origin, direction, t_max=np.inf):
    """The t at which the ray enters the box, or None."""
    entry, leave = Fraction(0), t_max
    for values in zip(*box, origin, direction):
        low, high, start, step = (Fraction(float(value)) for value in values)
        if step:
            near, far = sorted([(low - start) / step, (high - start) / step])
            entry, leave = max(entry, near), min(leave, far)
        elif not low <= start <= high:
            return None
    return entry if entry <= leave and np.any(direction) else None
