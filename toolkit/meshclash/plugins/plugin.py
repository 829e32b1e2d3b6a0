"""The object that an entry point in the group `meshclash.plugins` refers to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from meshclash.errors import ArgumentError

if TYPE_CHECKING:
    from meshclash.plugins.editing import Overlay, Tool
    from meshclash.plugins.reader import Reader
    from meshclash.plugins.report import Report
    from meshclash.plugins.rule import Rule


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """Everything that one package adds to meshclash."""

    rules: Sequence[Rule] = ()
    overlays: Sequence[Overlay] = ()
    tools: Sequence[Tool] = ()
    readers: Sequence[Reader] = ()
    reports: Sequence[Report] = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            items = getattr(self, field.name)
            if not isinstance(items, list | tuple):
                raise ArgumentError(f"{field.name} must be a list, not {type(items).__name__}")
            object.__setattr__(self, field.name, tuple(items))
