"""The clash or finding that the user is looking at, and the parts that are shown with it."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from meshclash.editor.review.issues import Issue, identity, parts_of, point_of
from meshclash.editor.state.document import Document
from meshclash.kernel.transforms import transformed
from meshclash.scene.index import world_boxes

if TYPE_CHECKING:
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

_MAX_NEIGHBOURS = 40  # more translucent parts would obscure the issue
_OCCLUDING_RATIO = 5  # a part this many times larger than the other probably surrounds it


@dataclass(frozen=True)
class Focus:
    """What is decided when an issue is chosen. It holds while the parts are dragged."""

    key: Hashable
    """The issue's `identity`."""
    parts: tuple[str, ...]
    """The issue's parts, the smaller one first."""
    neighbours: frozenset[str]
    """The parts nearest to the issue."""
    nested: bool
    """Whether the larger part surrounds the smaller one."""

    @classmethod
    def on(cls, issue: Issue, scene: Scene) -> Self:
        parts = sorted((scene[name] for name in parts_of(issue)), key=_size)
        nested = len(parts) == 2 and (
            issue.kind == "enclosed" or _size(parts[1]) > _OCCLUDING_RATIO * _size(parts[0])
        )
        neighbours = _neighbours(issue, parts[0], scene) if parts else frozenset()
        return cls(identity(issue), tuple(part.name for part in parts), neighbours, nested)

    def pick_groups(self, document: Document) -> list[list[str]]:
        """Return the groups of parts that a click tries in turn. A surrounding part comes last."""
        parts = [name for name in self.parts if name in document.scene]
        outer = parts[1:] if self.nested else []
        kept = dict.fromkeys((*parts, *document.selection.parts))
        return [[name for name in kept if name not in outer], outer] if parts else []


def _neighbours(issue: Issue, smaller: Part, scene: Scene) -> frozenset[str]:
    """Return the visible parts whose boxes are nearest to an issue."""
    if (point := point_of(issue)) is None:
        point = transformed(smaller.pose, smaller.mesh.bounds.mean(axis=0))
    parts = [part for part in scene if part.visible]
    low, high = world_boxes(parts).swapaxes(0, 1)
    distances = np.linalg.norm(point.clip(low, high) - point, axis=1)
    return frozenset(parts[row].name for row in distances.argsort(kind="stable")[:_MAX_NEIGHBOURS])


def _size(part: Part) -> float:
    return math.dist(*transformed(part.pose, part.mesh.bounds))
