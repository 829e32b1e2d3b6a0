"""Estimates, from two frames, of how far parts move between them."""

import math
from itertools import product

import numpy as np

from meshclash.broadphase.pairs import overlapping_pairs
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed
from meshclash.scene.index import world_boxes
from meshclash.scene.part import Part

_ARC_PER_CHORD = math.pi / 2  # for a point that makes at most half a turn between two frames

Pair = tuple[str, str]


def same_shape(a: Part, b: Part) -> bool:
    return a.mesh is b.mesh or np.array_equal(a.mesh.vertices, b.mesh.vertices)


def swept_pairs(
    before: dict[str, Part], now: dict[str, Part], moved: set[str], clearance: float
) -> list[Pair]:
    """Return the pairs with a part that moved, whose boxes may have met between two frames."""
    names = [name for name in now if name in before] if moved else []
    old, new = (world_boxes([parts[name] for name in names]) for parts in (before, now))
    boxes = np.stack([np.minimum(old, new)[:, 0], np.maximum(old, new)[:, 1]], axis=1)
    # An arc of up to half a turn stays within half its chord's length of that chord.
    bulges = [_travel(before[n], now[n], np.eye(4)) / 2 if n in moved else 0 for n in names]
    margins = np.reshape(bulges, (-1, 1, 1)) + clearance / 2
    pairs = ((names[a], names[b]) for a, b in overlapping_pairs(boxes + margins * [[-1], [1]]))
    return [pair for pair in pairs if not moved.isdisjoint(pair)]


def relative_travel(old: tuple[Part, ...], new: tuple[Part, ...]) -> float:
    """Estimate how far the points of one part move as the other sees them, whichever is less."""

    def seen_from(own: int, other: int) -> float:
        follow = new[own].pose @ np.linalg.inv(old[own].pose)
        return sum(_travel(old[each], new[each], follow) for each in (own, other))

    return _ARC_PER_CHORD * min(seen_from(0, 1), seen_from(1, 0))


def _travel(old: Part, new: Part, follow: Floats) -> float:
    """Return the furthest that a point of a part is from where the matrix `follow` takes it."""
    start, end = old.mesh.vertices, new.mesh.vertices
    if old.mesh is new.mesh or start.shape != end.shape:
        start, end = (np.array(list(product(*part.mesh.bounds.T))) for part in (old, new))
    steps = transformed(new.pose, end) - transformed(follow @ old.pose, start)
    return float(np.nan_to_num(np.linalg.norm(steps, axis=1), posinf=0).max(initial=0))
