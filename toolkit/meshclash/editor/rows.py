"""The model of a long list: a tree whose branches fold, and the page of its rows that is shown."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Node(Generic[Item]):
    """An entry of a tree. `key` is unique, and stays the same when the tree is built again."""

    key: Hashable
    item: Item
    children: Sequence[Node[Item]] = ()
    starts_open: bool = False

    def leaves(self) -> Iterator[Node[Item]]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()


class Row(NamedTuple, Generic[Item]):
    node: Node[Item]
    depth: int
    open: bool


class Folding:
    """Remembers which branches of a tree are open."""

    def __init__(self) -> None:
        self._open: dict[Hashable, bool] = {}

    def is_open(self, node: Node[Item]) -> bool:
        return self._open.get(node.key, node.starts_open)

    def toggle(self, node: Node[Item]) -> None:
        self._open[node.key] = not self.is_open(node)

    def reveal(self, nodes: Iterable[Node[Item]], key: Hashable) -> bool:
        """Open the branches above the node with `key`, and return whether there is one."""
        for node in nodes:
            if node.key == key:
                return True
            if node.children and self.reveal(node.children, key):
                self._open[node.key] = True
                return True
        return False

    def rows(self, nodes: Iterable[Node[Item]], depth: int = 0) -> list[Row[Item]]:
        """Flatten a tree. Closed branches are not visited."""
        rows = []
        for node in nodes:
            rows.append(Row(node, depth, bool(node.children) and self.is_open(node)))
            if rows[-1].open:
                rows += self.rows(node.children, depth + 1)
        return rows


@dataclass
class Pager:
    """The page of a list that is shown. `first` is the index of a row on that page."""

    size: int = 20
    first: int = 0

    def page_count(self, length: int) -> int:
        return max(-(-length // self.size), 1)

    def page(self, length: int) -> int:
        """Return the number of the page, from 0, in a list of `length` rows."""
        return min(self.first // self.size, self.page_count(length) - 1)

    def span(self, length: int) -> range:
        """Return the indices of the rows on the page."""
        start = self.page(length) * self.size
        return range(start, min(start + self.size, length))

    def turn_to(self, page: int) -> None:
        self.first = max(page, 0) * self.size
