"""A set of parts that can be edited, picked and searched for clashes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches

from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError, NotFoundError
from meshclash.kernel.arguments import as_pose
from meshclash.scene.part import Part


class Scene:
    """Parts with distinct names, in the order in which they were added.

    `units` is the length unit's symbol, such as "mm", if it is known. `ignored` holds the pairs of
    names that `clashes` leaves out.
    """

    def __init__(self, parts: Iterable[Part] = (), *, units: str | None = None) -> None:
        self.units = units
        self.ignored: set[frozenset[str]] = set()
        self._parts: dict[str, Part] = {}
        for part in parts:
            self.add(part)

    @property
    def parts(self) -> list[Part]:
        return list(self._parts.values())

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[Part]:
        return iter(self.parts)

    def __contains__(self, name: object) -> bool:
        return name in self._parts

    def __getitem__(self, name: str) -> Part:
        if name not in self._parts:
            close = get_close_matches(str(name), self._parts, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise NotFoundError(f"the scene has no part named {name!r}{hint}")
        return self._parts[name]

    def add(self, part: Part, *, index: int | None = None) -> None:
        """Add a part at the end of `parts`, or at `index`."""
        if not isinstance(part, Part):
            raise ArgumentError(f"part must be a Part, not {type(part).__name__}")
        if part.name in self._parts:
            raise ArgumentError(f"the scene already has a part named {part.name!r}")
        if index is None:
            self._parts[part.name] = part
        else:
            parts = self.parts
            parts.insert(index, part)
            self._parts = {each.name: each for each in parts}

    def remove(self, name: str) -> Part:
        """Take a part out, and return it."""
        return self._parts.pop(self[name].name)

    def replace(self, part: Part) -> None:
        """Put `part` in the place of the part with its name."""
        self._parts[self[part.name].name] = part

    def move(self, name: str, pose: ArrayLike | None) -> None:
        """Give a part a new pose."""
        self.replace(replace(self[name], pose=as_pose(pose, "pose")))
