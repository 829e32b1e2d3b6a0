"""A path through waypoints in joint space."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from meshclash.files.units import format_joint_value, unit_factor
from meshclash.kernel.arrays import Floats
from meshclash.kernel.lazy import lazy
from meshclash.motion.joint import Joint
from meshclash.plugins.text import pluralize
from meshclash.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class JointPath:
    """The `Motion` along straight lines between two or more waypoints. Waypoint i is at t = i."""

    scene: Scene
    waypoints: Floats  # (n, joints)
    file: str | None = None
    seconds: Floats | None = None  # the time of each waypoint, if the file gives it
    can_be_posed: bool = True  # whether the model's own file has the joints

    @property
    def duration(self) -> float:
        return len(self.waypoints) - 1.0

    @property
    def summary(self) -> str:
        if self.file:
            return f"{pluralize(len(self.waypoints), 'waypoint')} of {self.file}"
        ranges = (
            f"{joint.name} from {self._shown(joint, 0)} to {self._shown(joint, 1)}"
            for joint in self._moving
        )
        return ", ".join(ranges)

    @property
    def measure(self) -> str:
        if joint := self._only_joint:
            unit = "deg" if joint.turns else self.scene.display_units
            return f"{joint.name} ({unit})" if unit else joint.name
        if self.file:
            return "waypoint" if self.seconds is None else "time (s)"
        return "share of the way (%)"

    def position(self, t: float) -> float:
        if joint := self._only_joint:
            value, units = self.configuration(t)[joint.name], self.scene.units
            if joint.turns:
                return math.degrees(value)
            return value * unit_factor(units, self.scene.display_units or units) if units else value
        if self.seconds is not None:
            return float(np.interp(t, np.arange(len(self.seconds)), self.seconds))
        return t + 1 if self.file else 100 * t

    def describe(self, t: float) -> str:
        if joint := self._only_joint:
            return self._shown(joint, t)
        if not self.file:
            return f"{self.position(t):.6g}% of the way"
        waypoint = f"waypoint {round(t + 1, 4):.12g}"
        return waypoint if self.seconds is None else f"{self.position(t):.6g} s ({waypoint})"

    def configuration(self, t: float) -> Mapping[str, float]:
        return dict(zip(self.scene.joints, self.at(t).tolist()))

    def flags(self, t: float) -> str:
        values = self.configuration(t)
        changed = [j for name, j in self.scene.joints.items() if values[name] != j.value]
        settings = (shlex.quote(f"{joint.name}={self._shown(joint, t)}") for joint in changed)
        return " ".join(f"--joint {each}" for each in settings) if self.can_be_posed else ""

    def posed(self, t: float) -> Scene:
        return self.scene.posed(self.at(t))

    def distances(self, a: str, b: str, times: Sequence[float]) -> Sequence[float]:
        return list(np.asarray(self.scene.clearances(self.at(times), [(a, b)]).distance))

    def at(self, t: ArrayLike) -> Floats:
        """Return the configuration at a time, or a stack of them. A waypoint comes back exactly."""
        before, share = np.divmod(np.asarray(t, float), 1)
        first = self.waypoints[before.astype(int)]
        second = self.waypoints[np.minimum(before + 1, self.duration).astype(int)]
        return np.asarray(first + share[..., None] * (second - first))

    def moves_apart(self, a: str, b: str) -> bool:
        """Test whether any joint that lies between two parts moves."""
        between = self.scene._articulation.linkage.joints_between(a, b)
        return any(joint.name in between for joint in self._moving)

    @lazy
    def _moving(self) -> list[Joint]:
        spans = np.ptp(self.waypoints, axis=0)
        return [joint for joint, span in zip(self.scene.joints.values(), spans) if span]

    @property
    def _only_joint(self) -> Joint | None:
        return self._moving[0] if len(self._moving) == 1 and not self.file else None

    def _shown(self, joint: Joint, t: float) -> str:
        units = self.scene.units, self.scene.display_units
        return format_joint_value(self.configuration(t)[joint.name], joint.turns, *units)
