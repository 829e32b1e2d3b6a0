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

# A part stops this far before contact, relative to the smaller part's size. It then counts as
# touching, and is free to move away again.
_STANDOFF = 1e-6
_SAMPLES = 16  # the poses tested along a rotation in each round; a drag step is a few pixels
_PROBES = (1 / 64, 1 / 8, 1 / 2, 1)  # the fractions of a step at which a resting part is tested
_BISECTIONS = 12


class Obstacles:
    """The parts that can stop a drag: those that are visible and not moving.

    Ignored pairs and pairs that already overlap stop nothing. A part that rests on another may
    slide along it or leave it, but may not penetrate it.
    """

    def __init__(self, context: ToolContext, moving: Sequence[mc.Part]) -> None:
        self.blocker: str | None = None
        """The part that ended the last step early."""
        names = {part.name for part in moving}
        self._moving = moving
        self._fixed = [
            part
            for part in context.scene
            if part.visible and part.name not in names and len(part.mesh.faces)
        ]
        self._boxes = np.reshape([_swept_bounds(p, [np.eye(4)]) for p in self._fixed], (-1, 2, 3))
        self._ignores = context.scene.ignores
        self._overlapping = {frozenset((c.a, c.b)) for c in context.clashes if _is_penetration(c)}

    def free_translation(self, start: Floats, end: Floats) -> float:
        """Return the collision-free fraction of the translation from one offset to another."""
        return self.free_fraction(lambda t: translation(start + (end - start) * t), _swept_toi)

    def free_fraction(
        self, path: Path, search: Callable[[mc.Part, mc.Part, Path], float] | None = None
    ) -> float:
        """Return the collision-free fraction of a path.

        `search` finds the time of impact of a pair that starts apart. By default it samples poses.
        """
        pairs = sorted(self._nearby(path), key=lambda pair: pair[1].name != self.blocker)
        free, self.blocker = 1.0, None
        start = path(0)
        for part, other in pairs:
            if not mc.intersects(part.mesh, other.mesh, start @ part.pose, other.pose):
                toi = (search or _sampled_toi)(part, other, path)
            elif (toi := _resting_toi(part, other, path)) == 0 and _penetrates(part, other, start):
                # The pair overlapped from the start, but the clash search has not reported it yet.
                self._overlapping.add(frozenset((part.name, other.name)))
                continue
            if toi < free:
                free, self.blocker = toi, other.name
            if free == 0:
                break
        return free

    def _nearby(self, path: Path) -> Iterator[tuple[mc.Part, mc.Part]]:
        motions = [path(fraction) for fraction in np.linspace(0, 1, _SAMPLES + 1)]
        for part in self._moving:
            low, high = _swept_bounds(part, motions)
            overlaps = ((self._boxes[:, 0] <= high) & (self._boxes[:, 1] >= low)).all(axis=1)
            for other in (self._fixed[index] for index in np.flatnonzero(overlaps)):
                pair = frozenset((part.name, other.name))
                if pair not in self._overlapping and not self._ignores(part.name, other.name):
                    yield part, other


def _swept_toi(part: mc.Part, other: mc.Part, path: Path) -> float:
    """Find the time of impact on a straight path by a shape cast, which cannot tunnel."""
    step = (path(1) - path(0))[:3, 3]
    if not step.any():
        return 1.0
    contact = mc.sweep(part.mesh, other.mesh, step, path(0) @ part.pose, other.pose)
    if not contact.hit:
        return 1.0
    return max(float(contact.distance) - _standoff(part, other), 0.0) / math.hypot(*step)


def _sampled_toi(part: mc.Part, other: mc.Part, path: Path) -> float:
    """Find the time of impact on any path: sample poses, and refine before the first collision."""
    corners = transformed(part.pose, box_edges(part.mesh.bounds))
    length = np.abs(transformed(path(1), corners) - transformed(path(0), corners)).max()
    low, high = 0.0, 1.0
    while (high - low) * length > _standoff(part, other):
        fractions = np.linspace(low, high, _SAMPLES + 1)
        poses = np.array([path(fraction) @ part.pose for fraction in fractions[1:]])
        overlaps = np.asarray(mc.intersects(part.mesh, other.mesh, poses, other.pose))
        if not overlaps.any():
            return high
        low, high = fractions[overlaps.argmax() :][:2]
    return low if high - low < 1 else 1.0


def _resting_toi(part: mc.Part, other: mc.Part, path: Path) -> float:
    """Find by bisection how far a part that starts in contact can go before it penetrates.

    The surfaces intersect from the start, so only the clash depth can tell sliding from sinking in.
    """
    low = 0.0
    for high in _PROBES:
        if _penetrates(part, other, path(high)):
            break
        low = high
    for _ in range(_BISECTIONS if 0 < low < 1 else 0):
        middle = (low + high) / 2
        low, high = (low, middle) if _penetrates(part, other, path(middle)) else (middle, high)
    return low


def _penetrates(part: mc.Part, other: mc.Part, motion: Floats) -> bool:
    pair = mc.Scene([replace(part, pose=motion @ part.pose), other])
    return any(map(_is_penetration, pair.clashes()))


def _is_penetration(clash: mc.Clash) -> bool:
    return clash.kind not in ("touching", "near")


def _standoff(part: mc.Part, other: mc.Part) -> float:
    return _STANDOFF * min(math.dist(*transformed(p.pose, p.mesh.bounds)) for p in (part, other))


def _swept_bounds(part: mc.Part, motions: Sequence[Floats]) -> Floats:
    """Return the box that holds a part under each of the motions."""
    corners = transformed(part.pose, box_edges(part.mesh.bounds)).reshape(-1, 3)
    points = np.concatenate([transformed(motion, corners) for motion in motions])
    return np.array([points.min(axis=0), points.max(axis=0)])
