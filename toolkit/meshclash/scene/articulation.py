"""What joints mean for a scene's parts: it turns names and patterns into the rows of `motion/`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from meshclash.errors import ArgumentError, NotFoundError
from meshclash.kernel.arguments import as_length
from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.lazy import lazy
from meshclash.motion.configurations import ConfigurationReader
from meshclash.motion.joint import Joint
from meshclash.motion.kinematics import GROUND, moved_poses
from meshclash.motion.linkage import Linkage
from meshclash.motion.mechanism import Mechanism
from meshclash.scene.clash.tolerances import default_tolerance, scales_of
from meshclash.scene.part import BODY_OF, Part, handle_of
from meshclash.scene.patterns import Matcher

Pairs = Iterable[Iterable[str]]


def with_names_for_patterns(joint: Joint, matcher: Matcher) -> Joint:
    """Replace a joint's patterns by the names of the parts that they match."""
    if not isinstance(joint, Joint):
        raise ArgumentError(f"joint must be a Joint, not {type(joint).__name__}")

    def names(patterns: Iterable[str]) -> tuple[str, ...]:
        rows = sorted({row for pattern in patterns for row in matcher.require(pattern)})
        return tuple(matcher.names[row] for row in rows)

    try:
        return replace(joint, moves=names(joint.moves), mounted_on=names(joint.mounted_on))
    except NotFoundError as error:
        raise NotFoundError(f"joint {joint.name!r}: {error}") from None


def with_bodies(joints: Sequence[Joint], parts: Sequence[Part]) -> tuple[Joint, ...]:
    """Give the joints that name a part which was split the names of its bodies too."""
    bodies: dict[str, list[str]] = {}
    for part in parts if joints else ():
        if BODY_OF in part.metadata:
            bodies.setdefault(part.metadata[BODY_OF], []).append(part.name)

    def widened(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*names, *(b for name in names for b in bodies.get(name, ()))]))

    if not bodies:
        return tuple(joints)
    return tuple(
        replace(j, moves=widened(j.moves), mounted_on=widened(j.mounted_on)) for j in joints
    )


class CheckedPairs:
    """The pairs of parts that a check of motion covers, and the mechanism of just those parts."""

    def __init__(self, articulation: "Articulation", pairs: Ints) -> None:
        self._articulation = articulation
        self._rows, inverse = np.unique(pairs, return_inverse=True)
        self._pairs = inverse.reshape(-1, 2)
        self._parts = [articulation.parts[row] for row in self._rows]

    @lazy
    def names(self) -> list[tuple[str, str]]:
        return [(self._parts[a].name, self._parts[b].name) for a, b in self._pairs.tolist()]

    @lazy
    def mechanism(self) -> Mechanism:
        for part in self._parts:
            handle_of(part)  # if a BVH cannot be built, this error names the part
        whole, rows, meshes = self._articulation, self._rows, [part.mesh for part in self._parts]
        links = whole.linkage.links
        return Mechanism(links, meshes, whole.carriers[rows], whole.poses[rows], self._pairs)

    def tolerances(self, tolerance: float | None) -> Floats:
        """Return each pair's tolerance: the given one, or else the default of `Scene.clashes`."""
        if tolerance is None:
            return self._defaults
        return np.full(len(self._pairs), as_length(tolerance, "tolerance"))

    @lazy
    def _defaults(self) -> Floats:
        scales = scales_of(self._parts)
        return np.array([default_tolerance(scales[a], scales[b]) for a, b in self._pairs.tolist()])


class Articulation:
    """A scene's parts on their links. The scene makes a new one after any change."""

    def __init__(self, parts: Sequence[Part], joints: Collection[Joint], matcher: Matcher) -> None:
        self.parts, self.linkage, self._matcher = parts, Linkage(joints), matcher
        self.configurations = ConfigurationReader(self.linkage)
        self.carriers = np.array([self.linkage.carriers.get(p.name, GROUND) for p in parts], int)
        self.poses = np.array([part.pose for part in parts]).reshape(-1, 4, 4)
        self._latest: tuple[object, CheckedPairs] | None = None

    def parts_at(self, configuration: Floats) -> list[Part]:
        """Return the parts at a configuration. One that does not move stays the same object."""
        poses = moved_poses(self.linkage.links, self.carriers, self.poses, configuration[None])[0]
        moved = (poses != self.poses).any(axis=(1, 2))
        return [replace(p, pose=pose) if m else p for p, pose, m in zip(self.parts, poses, moved)]

    def checked_pairs(
        self, pairs: Pairs | None, ignored: Collection[frozenset[str]], removed: Collection[str]
    ) -> CheckedPairs:
        """Return the given pairs of patterns, or the default ones. The latest result is kept."""
        given = None if pairs is None else _as_pairs(pairs)
        key = frozenset(ignored) if given is None else given
        if (latest := self._latest) is None or latest[0] != key:
            rows = self._default_pairs(ignored, removed) if given is None else self._expand(given)
            latest = self._latest = key, CheckedPairs(self, rows)
        return latest[1]

    def _expand(self, pairs: Iterable[tuple[str, ...]]) -> Ints:
        """Return the rows that pairs of patterns match, in their order, without repeats."""
        found: dict[frozenset[int], tuple[int, int]] = {}
        for first, second in pairs:
            matches = product(self._matcher.require(first), self._matcher.require(second))
            if not (distinct := [(a, b) for a, b in matches if a != b]):
                raise ArgumentError(f"the pair {first!r}, {second!r} is one part with itself")
            for pair in distinct:
                found.setdefault(frozenset(pair), pair)
        return np.array(list(found.values()), np.int64).reshape(-1, 2)

    def _default_pairs(self, ignored: Iterable[frozenset[str]], removed: Collection[str]) -> Ints:
        """Return the pairs on different links, less those that are ignored or share a joint."""
        count = len(self.parts)
        members = [np.flatnonzero(self.carriers == link) for link in np.unique(self.carriers)]
        rows = {part.name: row for row, part in enumerate(self.parts)}

        def keys(sides: Iterable[tuple[Sequence[int] | Ints, Sequence[int] | Ints]]) -> Ints:
            """Number each pair with one row from either side, the lesser row first."""
            grids = (np.meshgrid(np.array(a, int), np.array(b, int)) for a, b in sides)
            numbers = (
                np.minimum(a, b).ravel() * count + np.maximum(a, b).ravel() for a, b in grids
            )
            return np.concatenate([np.empty(0, np.int64), *numbers])

        def named(names: Iterable[str]) -> list[int]:
            return [rows[name] for name in names if name in rows]

        def matched(pattern: str) -> list[int]:
            return named([pattern]) if pattern in removed else self._matcher.rows(pattern)

        joined = keys((named(j.mounted_on), named(j.moves)) for j in self.linkage.joints.values())
        left_out = keys((matched(min(pair)), matched(max(pair))) for pair in ignored)
        kept = np.setdiff1d(keys(combinations(members, 2)), np.concatenate([joined, left_out]))
        return np.column_stack(np.divmod(kept, max(count, 1)))


def _as_pairs(pairs: Pairs) -> tuple[tuple[str, ...], ...]:
    if isinstance(pairs, str) or not isinstance(pairs, Iterable):
        raise ArgumentError(f"pairs must be a list of pairs of names, not {pairs!r}")
    converted = []
    for pair in pairs:
        if isinstance(pair, str) or not isinstance(pair, Iterable) or len(two := tuple(pair)) != 2:
            raise ArgumentError(f"each item of pairs must be two names or patterns, not {pair!r}")
        converted.append(two)
    return tuple(converted)
