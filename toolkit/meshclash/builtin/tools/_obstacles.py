"""How far dragged parts can go before they run into others."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.builtin.tools._motions import rotation, translation
from meshclash.editor import ToolContext, box_edges, transformed

# A part stops this far before contact, relative to the smaller part's size. It then counts as
# touching, and is free to move away again.
_STANDOFF = 1e-6
_TURN_TOLERANCE = 1 / 64  # of the search for a turn's contact, relative to the standoff
_PROBES = (1 / 64, 1 / 8, 1 / 2, 1)  # the fractions of a step at which a resting part is tested
_BISECTIONS = 12


@dataclass(frozen=True)
class Slide:
    """One step of a drag: a translation from one offset to another."""

    start: Floats
    end: Floats

    def at(self, fraction: float) -> Floats:
        return translation(self.start + (self.end - self.start) * fraction)

    def swept_bounds(self, part: mc.Part) -> Floats:
        return _bounds_under(part, self.at(0), self.at(1))

    def time_of_impact(self, part: mc.Part, other: mc.Part) -> float | None:
        """Find it by a shape cast. Return `None` if the pair starts in contact."""
        step, pose = self.end - self.start, self.at(0) @ part.pose
        if mc.intersects(part.mesh, other.mesh, pose, other.pose):
            return None
        if not step.any():
            return 1.0
        contact = mc.sweep(part.mesh, other.mesh, step, pose, other.pose)
        if not contact.hit:
            return 1.0
        return max(float(contact.distance) - _standoff(part, other), 0.0) / math.hypot(*step)


@dataclass(frozen=True)
class Turn:
    """One step of a drag: a rotation by 0 to 180 degrees, which follows the motion `start`."""

    start: Floats
    pivot: Floats
    axis: Floats
    degrees: float

    def at(self, fraction: float) -> Floats:
        return rotation(self.pivot, self.axis, self.degrees * fraction) @ self.start

    def swept_bounds(self, part: mc.Part) -> Floats:
        """Return the box round both ends, widened by how far an arc can be from its chord."""
        sagitta = self._reach(part) * (1 - math.cos(math.radians(self.degrees) / 2))
        low, high = _bounds_under(part, self.at(0), self.at(1))
        return np.array([low - sagitta, high + sagitta])

    def time_of_impact(self, part: mc.Part, other: mc.Part) -> float | None:
        """Find it by conservative advancement. Return `None` if the pair starts in contact."""
        angle, standoff = math.radians(self.degrees), _standoff(part, other)
        moving = mc.Part("moving", part.mesh, self.start @ part.pose)
        pair = mc.Scene([moving, mc.Part("fixed", other.mesh, other.pose)])
        pair.add_joint(
            mc.Joint("turn", "continuous", moves="moving", point=self.pivot, axis=self.axis)
        )
        contact = pair.first_contact([0], [angle], tolerance=_TURN_TOLERANCE * standoff)
        if contact.meeting_at_start:
            return None
        if not contact.hit:
            return 1.0
        speed = angle * math.hypot(*np.cross(self.axis, contact.point - self.pivot))
        return float(contact.t) - standoff / speed if contact.t * speed > standoff else 0.0

    def _reach(self, part: mc.Part) -> float:
        corners = transformed(self.start @ part.pose, box_edges(part.mesh.bounds))
        return float(np.linalg.norm(corners - self.pivot, axis=-1).max())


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
        self._boxes = np.reshape([_bounds_under(p, np.eye(4)) for p in self._fixed], (-1, 2, 3))
        self._ignores = context.scene.ignores
        self._overlapping = {frozenset((c.a, c.b)) for c in context.clashes if _is_penetration(c)}

    def free_fraction(self, step: Slide | Turn) -> float:
        """Return the collision-free fraction of a step."""
        pairs = sorted(self._nearby(step), key=lambda pair: pair[1].name != self.blocker)
        free, self.blocker = 1.0, None
        for part, other in pairs:
            if (toi := step.time_of_impact(part, other)) is None:
                toi = _resting_toi(part, other, step)
                if toi == 0 and _penetrates(part, other, step.at(0)):
                    # The pair overlapped from the start, but the search has not reported it yet.
                    self._overlapping.add(frozenset((part.name, other.name)))
                    continue
            if toi < free:
                free, self.blocker = toi, other.name
            if free == 0:
                break
        return free

    def _nearby(self, step: Slide | Turn) -> Iterator[tuple[mc.Part, mc.Part]]:
        for part in self._moving:
            low, high = step.swept_bounds(part)
            overlaps = ((self._boxes[:, 0] <= high) & (self._boxes[:, 1] >= low)).all(axis=1)
            for other in (self._fixed[index] for index in np.flatnonzero(overlaps)):
                pair = frozenset((part.name, other.name))
                if pair not in self._overlapping and not self._ignores(part.name, other.name):
                    yield part, other


def _resting_toi(part: mc.Part, other: mc.Part, step: Slide | Turn) -> float:
    """Find by bisection how far a part that starts in contact can go before it penetrates.

    The surfaces intersect from the start, so only the clash depth can tell sliding from sinking in.
    """
    low = 0.0
    for high in _PROBES:
        if _penetrates(part, other, step.at(high)):
            break
        low = high
    for _ in range(_BISECTIONS if 0 < low < 1 else 0):
        middle = (low + high) / 2
        low, high = (low, middle) if _penetrates(part, other, step.at(middle)) else (middle, high)
    return low


def _penetrates(part: mc.Part, other: mc.Part, motion: Floats) -> bool:
    pair = mc.Scene([replace(part, pose=motion @ part.pose), other])
    return any(map(_is_penetration, pair.clashes()))


def _is_penetration(clash: mc.Clash) -> bool:
    return clash.kind not in ("touching", "near")


def _standoff(part: mc.Part, other: mc.Part) -> float:
    return _STANDOFF * min(math.dist(*transformed(p.pose, p.mesh.bounds)) for p in (part, other))


def _bounds_under(part: mc.Part, *motions: Floats) -> Floats:
    """Return the box that holds a part under each of the motions."""
    corners = transformed(part.pose, box_edges(part.mesh.bounds)).reshape(-1, 3)
    points = np.concatenate([transformed(motion, corners) for motion in motions])
    return np.array([points.min(axis=0), points.max(axis=0)])
