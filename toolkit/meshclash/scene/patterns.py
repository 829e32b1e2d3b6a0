"""Matching patterns against the names, groups, files and metadata of parts.

A pattern is tried in each of these ways, and the first that finds a part decides:

1. As the exact name or alias of a part, or the name of a part that was split into bodies.
2. As a shell pattern for those names.
3. As `key=value`, for the parts' metadata.
4. As a group or a file, or as a path through them, such as `machine/gear*`.

Names come first, so that a pattern for names never selects more because a group matches it too.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import translate
from pathlib import Path
from typing import TypeVar

from meshclash.errors import ArgumentError, NotFoundError
from meshclash.kernel.lazy import lazy
from meshclash.scene.part import ALIAS, BODY_OF, Part

Value = TypeVar("Value")

_WILDCARDS = frozenset("*?[")
_MAX_WILDCARD_LENGTH = 1000  # `translate` takes quadratic time, so a longer pattern is only a name
_OTHER_CLASSES = "other_classes"  # further names that `class=` matches, with spaces between them


class _Group:
    """A node of the tree of the parts' paths. `rows` lists the parts at it or below it."""

    __slots__ = ("children", "rows")

    def __init__(self) -> None:
        self.children: dict[str, _Group] = {}
        self.rows: list[int] = []


class Matcher:
    """Finds the rows in `parts` that match a pattern. Each index is built on first use."""

    def __init__(
        self, parts: Sequence[Part], scene_files: Iterable[tuple[Path, Collection[str]]] = ()
    ) -> None:
        self.names = [part.name for part in parts]
        self._parts, self._scene_files = parts, scene_files
        self._found: dict[str, list[int]] = {}

    def rows(self, pattern: object) -> list[int]:
        """Return the rows of the matching parts, in ascending order. Do not change the list."""
        if not isinstance(pattern, str):
            raise ArgumentError(f"a part's name or pattern must be a str, not {pattern!r}")
        if pattern not in self._found:
            ways = self._by_name, self._by_metadata, self._by_group
            found = next(filter(None, (way(pattern) for way in ways)), [])
            self._found[pattern] = sorted({row for rows in found for row in rows})
        return self._found[pattern]

    def matches(self, pattern: str, name: str) -> bool:
        """Test whether a pattern matches the part with this name."""
        rows, own = self.rows(pattern), self._names.get(name, ())
        return any(bisect_left(rows, row) < bisect_right(rows, row) for row in own)

    def require(self, pattern: object) -> list[int]:
        """Return `rows(pattern)`, or raise `NotFoundError` if it is empty."""
        if rows := self.rows(pattern):
            return rows
        known = {*self._names, *self._groups, *self._files}
        if _WILDCARDS.isdisjoint(text := str(pattern)) and "=" not in text:
            raise unknown_part(text, known)
        raise NotFoundError(f"no part matches {text!r}{_hint(text, known)}")

    def _by_name(self, pattern: str) -> list[list[int]]:
        return _lookup(self._names, pattern)

    def _by_metadata(self, pattern: str) -> list[list[int]]:
        key, equals, value = pattern.partition("=")
        return _lookup(self._metadata.get(key, {}), value) if equals else []

    def _by_group(self, pattern: str) -> list[list[int]]:
        # A group's own name may hold a slash, and a file may be given with its folders.
        groups = [group for same in _lookup(self._groups, pattern) for group in same]
        groups = [group for group in groups if group.children or "/" in pattern]
        groups += [root for same in _lookup(self._files, pattern) for root in same]
        if "/" in pattern:
            groups += self._along(pattern)
        if "/" in pattern or os.sep in pattern:
            end = Path(pattern).parts
            groups += [r for p, r in self._roots.items() if p and p.parts[-len(end) :] == end]
        return [group.rows for group in groups]

    def _along(self, path: str) -> list[_Group]:
        """Follow a path from any group or file, or from the top if it starts with a slash."""
        first, *steps = path.removesuffix("/").split("/")
        if first:
            tables = self._groups, self._files
            reached = [each for table in tables for same in _lookup(table, first) for each in same]
        else:
            reached = list(self._roots.values()) if steps else []
        for step in steps:
            if step == "**":
                reached = list({below for group in set(reached) for below in _walk(group)})
            else:
                reached = [child for group in reached for child in _lookup(group.children, step)]
        return reached

    @lazy
    def _names(self) -> dict[str, list[int]]:
        names: dict[str, list[int]] = defaultdict(list)
        for row, part in enumerate(self._parts):
            for key in (BODY_OF, ALIAS):
                if key in part.metadata:
                    names[part.metadata[key]].append(row)
        return {**names, **{name: [row] for row, name in enumerate(self.names)}}

    @lazy
    def _metadata(self) -> dict[str, dict[str, list[int]]]:
        rows: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for row, part in enumerate(self._parts):
            for key, value in part.metadata.items():
                rows[key][value].append(row)
            for value in part.metadata.get(_OTHER_CLASSES, "").split():
                rows["class"][value].append(row)
        return rows

    @lazy
    def _roots(self) -> dict[Path | None, _Group]:
        """A tree for each file. A part of a scene file is in that file's and in its model's."""
        roots: dict[Path | None, _Group] = defaultdict(_Group)
        for row, part in enumerate(self._parts):
            _insert(roots[part.source.path if part.source else None], part.path, row)
        for path, members in self._scene_files:
            for row, part in enumerate(self._parts):
                if part.name in members:
                    _insert(roots[path], part.path, row)
        return roots

    @lazy
    def _groups(self) -> dict[str, list[_Group]]:
        groups = defaultdict(list)
        for root in self._roots.values():
            for parent in _walk(root):
                for name, group in parent.children.items():
                    groups[name].append(group)
        return groups

    @lazy
    def _files(self) -> dict[str, list[_Group]]:
        """The root for each way to name a file: its name, with or without the extension."""
        files = defaultdict(list)
        for path, root in self._roots.items():
            if path is not None:
                for name in {path.stem.removesuffix(".meshclash"), path.name}:
                    files[name].append(root)
        return files


def unknown_part(name: object, names: Iterable[str]) -> NotFoundError:
    return NotFoundError(f"the scene has no part named {name!r}{_hint(str(name), names)}")


def _hint(name: str, names: Iterable[str]) -> str:
    close = get_close_matches(name, names, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _lookup(table: Mapping[str, Value], pattern: str) -> list[Value]:
    """Return the values whose keys match. An exact key wins, even if it has wildcards."""
    if pattern in table:
        return [table[pattern]]
    if _WILDCARDS.isdisjoint(pattern) or len(pattern) > _MAX_WILDCARD_LENGTH:
        return []
    return [table[key] for key in filter(re.compile(translate(pattern)).match, table)]


def _insert(group: _Group, path: Sequence[str], row: int) -> None:
    group.rows.append(row)
    for name in path:
        if name not in group.children:
            group.children[name] = _Group()
        group = group.children[name]
        group.rows.append(row)


def _walk(top: _Group) -> Iterator[_Group]:
    stack = [top]
    while stack:
        yield (group := stack.pop())
        stack += group.children.values()
