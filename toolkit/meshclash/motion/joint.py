"""A joint: the axis about which some parts turn, or along which they slide."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_floats, require_finite
from meshclash.kernel.arrays import Floats
from meshclash.kernel.transforms import transformed

JointKind = Literal["revolute", "continuous", "prismatic", "fixed"]
Point = tuple[float, float, float]

# An axis this close to unit length is kept as it is, so that saving a joint does not change it.
_UNIT_TOLERANCE = 2.0**-51
# How far a pose may be from a rotation with a uniform scale. It allows for seven written digits.
_SIMILARITY_TOLERANCE = 1e-6


class JointLimitWarning(UserWarning):
    """A configuration is beyond a joint's limits. It is used as it was given."""


@dataclass(frozen=True, init=False)
class Joint:
    """A joint that moves parts: "revolute", "continuous", "prismatic" or "fixed".

    `moves` is a pattern, or a list of them. `point` and `axis` are in world space, as the scene
    stands, and `value` is the joint's value there. Values are radians, right-handed about the axis,
    or lengths along it. A limit that is not given is infinite.

    `parent` names the joint that carries this one. A joint that names another as `mimic` has no
    value of its own: it takes `multiplier` times that joint's value, plus `offset`. `mounted_on`
    gives the parts that are meant to meet those in `moves`, such as a robot's previous link. The
    checks of motion leave those pairs out by default.
    """

    name: str
    kind: JointKind
    moves: tuple[str, ...]
    point: Point
    axis: Point  # of unit length; zero for a fixed joint
    lower: float
    upper: float
    value: float
    parent: str | None
    mounted_on: tuple[str, ...]
    mimic: str | None
    multiplier: float
    offset: float

    def __init__(
        self,
        name: str,
        kind: JointKind,
        *,
        moves: str | Iterable[str] = (),
        point: ArrayLike = (0.0, 0.0, 0.0),
        axis: ArrayLike | None = None,
        lower: float | None = None,
        upper: float | None = None,
        value: float = 0.0,
        parent: str | Joint | None = None,
        mounted_on: str | Iterable[str] = (),
        mimic: str | Joint | None = None,
        multiplier: float = 1.0,
        offset: float = 0.0,
    ) -> None:
        if not (isinstance(name, str) and name):
            raise ArgumentError(f"a joint's name must be a str that is not empty, not {name!r}")
        try:
            if kind not in get_args(JointKind):
                kinds = ", ".join(get_args(JointKind))
                raise ArgumentError(f"its kind must be one of {kinds}, not {kind!r}")
            vars(self).update(
                name=name,
                kind=kind,
                moves=_as_patterns(moves, "moves"),
                point=as_point(point),
                axis=(0.0, 0.0, 0.0) if kind == "fixed" else _as_axis(axis),
                lower=-math.inf if lower is None else _as_number(lower, "lower", -math.inf),
                upper=math.inf if upper is None else _as_number(upper, "upper", math.inf),
                value=_as_number(value, "value"),
                parent=_as_joint_name(parent, "parent"),
                mounted_on=_as_patterns(mounted_on, "mounted_on"),
                mimic=_as_joint_name(mimic, "mimic"),
                multiplier=_as_number(multiplier, "multiplier"),
                offset=_as_number(offset, "offset"),
            )
            self._require_consistent()
        except ArgumentError as error:
            raise ArgumentError(f"joint {name!r}: {error}") from None

    @property
    def turns(self) -> bool:
        """Whether the joint's values are angles."""
        return self.kind in ("revolute", "continuous")

    @property
    def _is_free(self) -> bool:
        """Whether the joint moves on its own: it is neither fixed nor a mimic."""
        return self.kind != "fixed" and self.mimic is None

    def _require_consistent(self) -> None:
        if self.lower > self.upper:
            raise ArgumentError(f"its lower limit {self.lower} is above its upper {self.upper}")
        if self.kind == "continuous" and (self.lower, self.upper) != (-math.inf, math.inf):
            raise ArgumentError("a continuous joint has no limits; make it revolute")
        if self.kind == "fixed" and self.mimic is not None:
            raise ArgumentError("a fixed joint cannot mimic another")
        if self.mimic is None and (self.multiplier, self.offset) != (1.0, 0.0):
            raise ArgumentError("multiplier and offset need mimic, the joint that it follows")


def with_part_names(joint: Joint, names: Mapping[str, str]) -> Joint:
    """Map a joint's part names to new ones. Drop those that `names` lacks."""
    return replace(
        joint,
        moves=tuple(names[name] for name in joint.moves if name in names),
        mounted_on=tuple(names[name] for name in joint.mounted_on if name in names),
    )


def with_joint_names(joint: Joint, names: Mapping[str, str]) -> Joint:
    """Rename a joint, and the joints that it refers to."""
    return replace(
        joint,
        name=names[joint.name],
        parent=joint.parent and names[joint.parent],
        mimic=joint.mimic and names[joint.mimic],
    )


def transformed_joints(joints: Sequence[Joint], pose: Floats) -> tuple[Joint, ...]:
    """Move joints by a pose, which may also mirror them or scale them uniformly."""
    if not joints:
        return ()
    linear = pose[:3, :3]
    scale = math.hypot(*linear[:, 0])
    rotation = linear / scale
    if np.abs(rotation.T @ rotation - np.eye(3)).max() > _SIMILARITY_TOLERANCE:
        raise ArgumentError("a scene with joints cannot be sheared, or scaled unevenly")
    handedness = np.sign(np.linalg.det(rotation))  # a mirror reverses the sense of a turn
    factors = {joint.name: 1.0 if joint.turns else scale for joint in joints}

    def moved(joint: Joint) -> Joint:
        factor = factors[joint.name]
        return replace(
            joint,
            point=as_point(transformed(pose, joint.point)),
            axis=as_point(rotation @ joint.axis * (handedness if joint.turns else 1.0)),
            multiplier=joint.multiplier * (factor / factors[joint.mimic or joint.name]),
            **{key: getattr(joint, key) * factor for key in ("lower", "upper", "value", "offset")},
        )

    return tuple(map(moved, joints))


def _as_number(value: float, name: str, unlimited: float | None = None) -> float:
    array = as_floats(value, name)
    if array.ndim:
        raise ArgumentError(f"{name} must be one number, not {value!r}")
    return float(array if array == unlimited else require_finite(array, name))


def as_point(value: ArrayLike, name: str = "point") -> Point:
    array = as_floats(value, name)
    if array.shape != (3,):
        raise ArgumentError(f"{name} must have shape (3,), not {array.shape}")
    x, y, z = require_finite(array, name).tolist()
    return x, y, z


def _as_axis(value: ArrayLike | None) -> Point:
    if value is None:
        raise ArgumentError("it needs an axis")
    x, y, z = axis = as_point(value, "axis")
    if not (size := math.hypot(*axis)):
        raise ArgumentError("its axis is zero, and must be a direction")
    return axis if abs(size - 1) <= _UNIT_TOLERANCE else (x / size, y / size, z / size)


def _as_patterns(value: str | Iterable[str], name: str) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    patterns = tuple(value) if several else (value,)
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise ArgumentError(f"{name} must be a pattern for parts, or a list of them, not {value!r}")
    return tuple(map(str, patterns))


def _as_joint_name(value: str | Joint | None, name: str) -> str | None:
    if isinstance(value, Joint):
        return value.name
    if not (value is None or (isinstance(value, str) and value)):
        raise ArgumentError(f"{name} must be the name of a joint, not {value!r}")
    return value
