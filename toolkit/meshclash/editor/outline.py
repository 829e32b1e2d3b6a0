"""The parts as the outliner lists them: in their files' trees, narrowed by a search."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from meshclash.editor.rows import Folding, Node, Row

if TYPE_CHECKING:
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

_MAX_DEPTH = 64  # parts that lie deeper are listed in their group at this depth
_MAX_UNFOLDED = 20  # a tree with no more parts than this starts with every group open


class Branch(NamedTuple):
    """A part or a group, with the names of all the parts in it."""

    label: str
    parts: Sequence[str]


@dataclass
class _Group:
    label: str
    parts: list[str] = field(default_factory=list)
    members: dict[Hashable, _Group | Node[Branch]] = field(default_factory=dict)


class Outline:
    """The tree of a scene's parts. It is rebuilt only when the search, a name or a path changes.

    A part's key is its name. If the scene has several files, each is a group.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene, self._search = scene, ""
        self._folding = self._folding_of_all = Folding()
        self._parts: list[Part] = []
        self._paths: Sequence[object] = []
        self._leaves: dict[str, Node[Branch]] = {}
        self._nodes: list[Node[Branch]] | None = None
        self._rows: list[Row[Branch]] | None = None

    def search(self, text: str) -> None:
        """List only the parts that match `text` as a pattern, or have it in their name or path."""
        if text.strip() != self._search:
            self._search, self._nodes = text.strip(), None
            self._folding = Folding() if self._search else self._folding_of_all

    def rows(self) -> list[Row[Branch]]:
        nodes = self._current_nodes()
        if self._rows is None:
            self._rows = self._folding.rows(nodes)
        return self._rows

    def toggle(self, node: Node[Branch]) -> None:
        self._folding.toggle(node)
        self._rows = None

    def reveal(self, name: str) -> None:
        """Open the groups above a part."""
        self._folding.reveal(self._current_nodes(), name)
        self._rows = None

    def _current_nodes(self) -> list[Node[Branch]]:
        if (parts := self.scene.parts) != self._parts:
            self._parts, paths = parts, [(p.name, p.path, p.source) for p in parts]
            if paths != self._paths:
                self._paths, self._nodes = paths, None
        if self._nodes is None:
            self._nodes, self._rows = self._build(), None
        return self._nodes

    def _build(self) -> list[Node[Branch]]:
        if not self._search:
            root = self._grouped(self._parts)
            return _nodes_of(root, (), unfolded=len(root.parts) <= _MAX_UNFOLDED)
        root = self._grouped(self._matches())
        found = Branch(f"{len(root.parts):,} found", root.parts)
        return [Node((), found, _nodes_of(root, (), unfolded=True), True)] if root.parts else []

    def _matches(self) -> list[Part]:
        selected, text = set(self.scene.select(self._search)), self._search.casefold()
        return [
            part
            for part in self._parts
            if part.name in selected or text in "/".join((*part.path, part.name)).casefold()
        ]

    def _grouped(self, parts: Sequence[Part]) -> _Group:
        several_files = len({part.source.path for part in self._parts if part.source}) > 1
        root = _Group("")
        for part in parts:
            group, name = root, part.name
            root.parts.append(name)
            file = (part.source.path.name,) if several_files and part.source else ()
            for label in (*file, *part.path[:-1])[:_MAX_DEPTH]:
                if not isinstance(inner := group.members.get((label,)), _Group):
                    inner = group.members[label,] = _Group(label)
                group = inner
                group.parts.append(name)
            if name not in self._leaves:
                self._leaves[name] = Node(name, Branch(name, (name,)))
            group.members[name] = self._leaves[name]
        return root


def _nodes_of(group: _Group, path: tuple[str, ...], *, unfolded: bool) -> list[Node[Branch]]:
    """Convert a group's members. A group that has no sibling starts open."""
    nodes = []
    for member in group.members.values():
        if isinstance(member, _Group):
            key = (*path, member.label)
            children = _nodes_of(member, key, unfolded=unfolded)
            starts_open = unfolded or len(group.members) == 1
            nodes.append(Node(key, Branch(member.label, member.parts), children, starts_open))
        else:
            nodes.append(member)
    return nodes
