"""The argument of `Rule.check`: the parts to inspect, the options, and a factory for findings."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from meshclash.files.units import format_length, parse_length, unit_factor
from meshclash.finding import SEVERITIES, Finding, Point, Severity
from meshclash.kernel.transforms import transformed
from meshclash.plugins.option import Option, Value, share_in, unit_of_length
from meshclash.plugins.rule_info import MIN_SIZE, RuleInfo, takes_min_size
from meshclash.plugins.settings import RuleSettings, Settings

if TYPE_CHECKING:
    from meshclash.kernel.arrays import Floats
    from meshclash.mesh.mesh import Mesh
    from meshclash.mesh.surface import Surface
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

_FACES_IN_MESSAGE = 4
_SAME_SCALE = 1e-5  # Scales that differ by less than this share differ only by rounding.


@dataclass(frozen=True, kw_only=True)
class RuleContext:
    """The input of one call of `Rule.check`."""

    rule: RuleInfo
    settings: Settings
    scene: Scene
    parts: Sequence[Part]
    """The parts to inspect: one mesh's instances, one part, or all parts, by the rule's scope.

    Parts for which the rule is turned off are left out.
    """
    surface_of: Callable[[Part], Surface]
    """Returns any part's welded surface, which is built once and shared by all rules."""
    notes: Sequence[str]
    """The reader's notes about the file."""
    missing_textures: Mapping[str, Sequence[str]]
    """The images that the file refers to and the reader did not find, by part name."""

    @property
    def part(self) -> Part:
        """The first of `parts`. A finding is about this part unless it names another."""
        return self.parts[0]

    @property
    def mesh(self) -> Mesh:
        """The part's mesh as it was loaded. It may hold NaNs, which queries refuse."""
        return self.part.mesh

    @property
    def surface(self) -> Surface:
        """The part's mesh welded, without its non-finite faces, and with its topology."""
        return self.surface_of(self.part)

    @cached_property
    def largest(self) -> Part:
        """The instance of the greatest scale. The faults of a shared mesh are measured on it."""
        if len(self.parts) == 1:
            return self.part
        scales = np.linalg.norm([part.pose[:3, :3] for part in self.parts], axis=(1, 2))
        return self.parts[int(np.argmax(scales >= scales.max() * (1 - _SAME_SCALE)))]

    def diagonal(self, part: Part | None = None) -> float:
        """Return the world length of the diagonal of a part's own box, which turns with the part.

        The part is by default the `largest`. For a scene rule it is the largest of all the parts.
        """
        if part is None and self.rule.scope == "scene":
            return max(map(self.diagonal, self.parts), default=0.0)
        part = self.largest if part is None else part
        if not len(shells := self.surface_of(part).shells):
            return 0.0
        sides = shells.high.max(axis=0) - shells.low.min(axis=0)
        return float(np.linalg.norm(part.pose[:3, :3] * sides))

    def min_size(self, part: Part | None = None) -> float:
        """Return `min-size` as a length in the world. A finding of a smaller size is dropped.

        A rule that puts several faults into one finding leaves out the smaller ones itself.
        """
        return self.length(MIN_SIZE, part) if takes_min_size(self.rule) else 0.0

    def chord_error(self, part: Part) -> float | None:
        """Return how far a part's triangles may be from its true surface, as a world length.

        It is `None` unless the reader made the triangles, as it does of a STEP file's surfaces.
        """
        if (text := part.metadata.get("chord_error")) is None:
            return None
        return parse_length(text, self.scene.units or unit_of_length(text) or None)

    def option(self, option: Option[Value], part: Part | None = None) -> Value:
        """Return an option's value. A scene rule may ask for its value for one `part`."""
        chosen = self._settings_at(self._subject(part)).options
        return option.parse(chosen[option.name]) if option.name in chosen else option.default

    def length(
        self, option: Option[str], part: Part | None = None, *, units: str | None = None
    ) -> float:
        """Return a length option in `units`, which by default is the scene's unit.

        A scene that has no unit is assumed to be in the unit that the option is written in.
        """
        text, units = self.option(option, part), units or self.scene.units
        if (share := share_in(text)) is not None:
            own = self.scene.units
            return share * self.diagonal(part) * (unit_factor(own, units) if own and units else 1)
        return parse_length(text, units or unit_of_length(text) or None)

    def format_length(self, length: float) -> str:
        """Format a length that is in the scene's unit, in the unit that the file was written in."""
        return format_length(length, self.scene.units, self.scene.display_units)

    def finding(
        self,
        message: str,
        *,
        count: int = 1,
        faces: ArrayLike = (),
        edges: ArrayLike = (),
        points: ArrayLike = (),
        kind: str = "",
        complete: bool = True,
        at_most: Severity = "error",
        remedy: str | None = None,
        part: Part | None = None,
        other: Part | None = None,
        size: float | None = None,
        subkind: str = "",
        whole: bool = False,
    ) -> Finding:
        """Make a finding of this rule. Long lists are truncated, and the message gets face numbers.

        `faces` are indices into the part's own mesh, in any shape; repeats are dropped. `edges`,
        (n, 2, 3), and `points`, (n, 3), are in that mesh's coordinates, but a scene rule gives them
        in world space. Put the worst first. `at_most` caps the severity of a minor fault.
        `size` is that of the largest fault, as a length in the world. With `whole`, the fault has
        no place of its own: `points` says where to look, and no message prints it.
        """
        if size is not None and not 0 <= size < math.inf:
            raise ValueError(f"size must be a finite length from 0 up, not {size!r}")
        subject = self._subject(part)
        limit = self.settings.max_listed
        pose = None if subject is None or self.rule.scope == "scene" else subject.pose
        all_faces = _distinct(faces, max(limit, _FACES_IN_MESSAGE) + 1)
        all_edges = np.asarray(edges, float).reshape(-1, 2, 3)
        all_points = np.asarray(points, float).reshape(-1, 3)
        world_edges = _finite_rows(_to_world(all_edges[: limit + 1], pose))
        world_points = _finite_rows(_to_world(all_points[: limit + 1], pose))
        locations = [world_points, world_edges.mean(axis=1)]
        if all_faces:
            if subject is None:
                raise ValueError("a scene rule that lists faces must say of which part")
            mesh = subject.mesh
            corners = mesh.vertices[mesh.faces[all_faces[:_FACES_IN_MESSAGE]]]
            locations.append(_to_world(_finite_rows(corners), subject.pose).mean(axis=1))
            message += _face_list(mesh.source_face[all_faces].tolist())
        shared = self.rule.scope == "mesh" and part is None
        severity = self._settings_at(subject).severity or self.rule.severity
        longest = max(len(all_faces), len(all_edges), len(all_points))
        return Finding(
            rule=self.rule.name,
            severity=max(severity, at_most, key=SEVERITIES.index),
            message=message,
            remedy=self.rule.remedy if remedy is None else remedy,
            kind=kind,
            part=None if subject is None else subject.name,
            other=None if other is None else other.name,
            instances=tuple(each.name for each in self.parts[1:]) if shared else (),
            count=int(count),
            complete=bool(complete),
            faces=tuple(all_faces[:limit]),
            edges=tuple((tuple(a), tuple(b)) for a, b in world_edges[:limit].tolist()),
            points=tuple(map(tuple, world_points[:limit].tolist())),
            point=next((_point(rows[0]) for rows in locations if len(rows)), None),
            cut_short=not complete or longest > limit,
            size=None if size is None else float(size),
            subkind=subkind,
            whole=bool(whole),
        )

    def _subject(self, part: Part | None) -> Part | None:
        return self.part if part is None and self.rule.scope != "scene" else part

    def _settings_at(self, part: Part | None) -> RuleSettings:
        rules = self.settings.rules_for(None if part is None else part.name)
        return rules.get(self.rule.name, RuleSettings())


def _distinct(faces: ArrayLike, limit: int) -> list[int]:
    """Return the first `limit` distinct face indices, in their given order."""
    flat = np.ravel(faces)
    if flat.dtype == bool:  # A mask would be read as the indices 0 and 1.
        raise TypeError("faces must be indices, not a mask; np.flatnonzero(mask) gives them")
    found: dict[int, None] = {}
    for start in range(0, len(flat), 4096):
        found.update(dict.fromkeys(flat[start : start + 4096].astype(np.intp).tolist()))
        if len(found) >= limit:
            break
    return list(found)[:limit]


def _face_list(source_faces: list[int]) -> str:
    numbers = list(dict.fromkeys(source_faces))  # A polygon's triangles share one number.
    more = ", ..." if len(numbers) > _FACES_IN_MESSAGE else ""
    noun = "face" if len(numbers) == 1 else "faces"
    return f" ({noun} {', '.join(map(str, numbers[:_FACES_IN_MESSAGE]))}{more})"


def _to_world(points: Floats, pose: Floats | None) -> Floats:
    if pose is None or not len(points):
        return points
    return transformed(pose, _finite_rows(points))


def _finite_rows(items: Floats) -> Floats:
    if not len(items):
        return items
    kept: Floats = items[np.isfinite(items).reshape(len(items), -1).all(axis=1)]
    return kept


def _point(row: Floats) -> Point:
    return float(row[0]), float(row[1]), float(row[2])
