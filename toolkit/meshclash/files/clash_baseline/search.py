"""The options of a search for clashes, and the pairs that such a search looks at."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.scene import Scene


@dataclass(frozen=True, kw_only=True)
class ClashSearch:
    """The arguments of `Scene.clashes`, and whether clashes that facets can explain pass."""

    tolerance: float | None = None
    clearance: float = 0.0
    parts: Sequence[str] | None = None
    against: Sequence[str] | None = None
    ignore: Sequence[tuple[str, str]] = ()
    hull: bool = False
    related: bool = False
    allow_facets: bool = False

    def run(self, scene: Scene) -> list[Clash]:
        return scene.clashes(
            self.tolerance,
            self.clearance,
            parts=self.parts,
            against=self.against,
            ignore=self.ignore,
            hull=self.hull,
            related=self.related,
        )

    def pair_filter(self, scene: Scene) -> Callable[[str, str], bool]:
        """Return a test of whether the patterns select the pair of two parts, given by name."""

        def names(patterns: Sequence[str] | None) -> set[str]:
            if patterns is None:
                return {part.name for part in scene}
            return {name for pattern in patterns for name in scene.select(pattern)}

        selected = names(self.parts), names(self.against)
        ignored = [(names([first]), names([second])) for first, second in self.ignore]

        def includes(a: str, b: str) -> bool:
            def joins(first: set[str], second: set[str]) -> bool:
                return (a in first and b in second) or (b in first and a in second)

            is_ignored = scene.ignores(a, b) or any(joins(*sides) for sides in ignored)
            return joins(*selected) and not is_ignored

        return includes
