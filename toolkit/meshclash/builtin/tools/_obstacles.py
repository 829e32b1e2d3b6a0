"""How far dragged parts can go before they run into others."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.builtin.tools._motions import translation
from meshclash.editor import ToolContext, box_edges, transformed

Path = Callable[[float], Floats]
"""The rigid motion at each fraction of a step, from 0 to 1."""

# A part stops this far short, relative to the smaller of the two. That still counts as touching,
# and leaves it free to move off again.
_GAP = 1e-6
_SAMPLES = 16  # the poses tried along a turn in each round; a step of a drag is a few pixels
_PROBES = (1 / 64, 1 / 8, 1 / 2, 1)
_HALVINGS = 12


class Obstacles:
    """The visible parts that stay, but for ignored pairs and those that overlap already.

    A part that rests on another may slide along it or leave it, and may not sink in.
    """

    def __init__(self, context: ToolContext, moving: Sequence[mc.Part]) -> None:
        self.stopper: str | None = None
        """The part that ended the last step early."""
        names = {part.name for part in moving}
        self._moving = moving
        self._fixed = [
            part
            for part in context.scene
            if part.visible and part.name not in names and len(part.mesh.faces)
        ]
        self._boxes = np.reshape([_box(p, [np.eye(4)]) for p in self._fixed], (-1, 2, 3))
        self._ignored = set(context.scene.ignored)
        self._overlapping = {frozenset((c.a, c.b)) for c in context.clashes if _is_inside(c)}

    def slide(self, start: Floats, end: Floats) -> float:
        """The fraction of the way from one offset to another that is free."""
        return self.travel(lambda fraction: translation(start + (end - start) * fraction), _swept)

    def travel(
        self, path: Path, search: Callable[[mc.Part, mc.Part, Path], float] | None = None
    ) -> float:
        """The fraction of a path that is free."""
        pairs = sorted(self._nearby(path), key=lambda pair: pair[1].name != self.stopper)
        free, self.stopper = 1.0, None
        for part, other in pairs:
            if not mc.intersects(part.mesh, other.mesh, path(0) @ part.pose, other.pose):
                reach = (search or _sampled)(part, other, path)
            elif (reach := _resting(part, other, path)) == 0 and _sunk(part, other, path(0)):
                self._overlapping.add(frozenset((part.name, other.name)))  # not yet judged
                continue
            if reach < free:
                free, self.stopper = reach, other.name
            if free == 0:
                break
        return free

    def _nearby(self, path: Path) -> Iterator[tuple[mc.Part, mc.Part]]:
        motions = [path(fraction) for fraction in np.linspace(0, 1, _SAMPLES + 1)]
        for part in self._moving:
            low, high = _box(part, motions)
            meets = ((self._boxes[:, 0] <= high) & (self._boxes[:, 1] >= low)).all(axis=1)
            for other in (self._fixed[index] for index in np.flatnonzero(meets)):
                pair = frozenset((part.name, other.name))
                if pair not in self._ignored and pair not in self._overlapping:
                    yield part, other


def _swept(part: mc.Part, other: mc.Part, path: Path) -> float:
    """Along a straight path, which nothing can slip through."""
    step = (path(1) - path(0))[:3, 3]
    if not step.any():
        return 1.0
    contact = mc.sweep(part.mesh, other.mesh, step, path(0) @ part.pose, other.pose)
    if not contact.hit:
        return 1.0
    return max(float(contact.distance) - _gap(part, other), 0.0) / math.hypot(*step)


def _sampled(part: mc.Part, other: mc.Part, path: Path) -> float:
    """Along any path: the first of some poses that meets, then the same between it and the last."""
    corners = transformed(part.pose, box_edges(part.mesh.bounds))
    length = np.abs(transformed(path(1), corners) - transformed(path(0), corners)).max()
    low, high = 0.0, 1.0
    while (high - low) * length > _gap(part, other):
        fractions = np.linspace(low, high, _SAMPLES + 1)
        poses = np.array([path(fraction) @ part.pose for fraction in fractions[1:]])
        meets = np.asarray(mc.intersects(part.mesh, other.mesh, poses, other.pose))
        if not meets.any():
            return high
        low, high = fractions[meets.argmax() :][:2]
    return low if high - low < 1 else 1.0


def _resting(part: mc.Part, other: mc.Part, path: Path) -> float:
    """For parts that are in contact at the start, where only a depth can tell."""
    low = 0.0
    for high in _PROBES:
        if _sunk(part, other, path(high)):
            break
        low = high
    for _ in range(_HALVINGS if 0 < low < 1 else 0):
        middle = (low + high) / 2
        low, high = (low, middle) if _sunk(part, other, path(middle)) else (middle, high)
    return low


def _sunk(part: mc.Part, other: mc.Part, motion: Floats) -> bool:
    pair = mc.Scene([replace(part, pose=motion @ part.pose), other])
    return any(map(_is_inside, pair.clashes()))


def _is_inside(clash: mc.Clash) -> bool:
    return clash.kind not in ("touching", "near")


def _gap(part: mc.Part, other: mc.Part) -> float:
    return _GAP * min(math.dist(*transformed(p.pose, p.mesh.bounds)) for p in (part, other))


def _box(part: mc.Part, motions: Sequence[Floats]) -> Floats:
    """The bounds of a part through all of some motions."""
    corners = transformed(part.pose, box_edges(part.mesh.bounds)).reshape(-1, 3)
    points = np.concatenate([transformed(motion, corners) for motion in motions])
    return np.array([points.min(axis=0), points.max(axis=0)])
