"""Finding the installed plugins. One that fails is listed in `failures()`; the rest still load."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from meshclash.plugins.contracts import KINDS, Kind, find_violation
from meshclash.plugins.plugin import Plugin

if TYPE_CHECKING:
    from meshclash.plugins.editing import Overlay, Tool
    from meshclash.plugins.reader import Reader
    from meshclash.plugins.report import Report
    from meshclash.plugins.rule import Rule

GROUP = "meshclash.plugins"
BUILTIN = EntryPoint("builtin", "meshclash.builtin:plugin", GROUP)


@dataclass(frozen=True)
class Provider:
    """A loaded plugin: its entry point's name, its package, and its valid items by name."""

    name: str
    package: str
    version: str
    items: Mapping[Kind, Mapping[str, Any]]
    is_builtin: bool


@dataclass(frozen=True)
class Failure:
    """A plugin that did not load, or an item of it that was refused."""

    plugin: str
    reason: str

    def __str__(self) -> str:
        return f"plugin {self.plugin!r}: {self.reason}"


@dataclass
class Registry:
    """The plugins that were loaded from some entry points, and the failures."""

    providers: list[Provider] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    def items(self, kind: Kind) -> Mapping[str, Any]:
        return MappingProxyType(
            {name: item for each in self.providers for name, item in each.items[kind].items()}
        )

    def readers(self) -> tuple[Reader, ...]:
        """Return the readers in order of precedence, which puts the built-in ones last."""
        providers = sorted(self.providers, key=lambda provider: provider.is_builtin)
        return tuple(reader for each in providers for reader in each.items["readers"].values())

    def provider_of(self, kind: Kind, name: str) -> Provider | None:
        return next((each for each in self.providers if name in each.items[kind]), None)

    def load(self, entry: EntryPoint) -> None:
        try:
            plugin = entry.load()
            if not isinstance(plugin, Plugin):
                raise TypeError(f"{entry.value} must be a Plugin, not {type(plugin).__name__}")
            items = {kind: self._accept(entry.name, kind, getattr(plugin, kind)) for kind in KINDS}
        except (Exception, SystemExit) as error:  # Importing runs the plugin's own code.
            self.failures.append(Failure(entry.name, f"{type(error).__name__}: {error}"))
        else:
            package, version = (entry.dist.name, entry.dist.version) if entry.dist else ("", "")
            self.providers.append(Provider(entry.name, package, version, items, _is_builtin(entry)))

    def _accept(self, plugin: str, kind: Kind, items: Iterable[Any]) -> dict[str, Any]:
        """Return the valid items by name, and record a failure for each of the others."""
        owners = {
            name: provider.name
            for provider in self.providers
            for name in provider.items[kind]
            # Readers are chosen by extension, so one may share its name with a built-in reader.
            if not (kind == "readers" and provider.is_builtin)
        }
        accepted: dict[str, Any] = {}
        for item in items:
            if reason := find_violation(kind, item):
                self.failures.append(Failure(plugin, reason))
            elif item.name in owners:
                taken = f"{kind.removesuffix('s')} {item.name!r}: the name is taken by plugin"
                self.failures.append(Failure(plugin, f"{taken} {owners[item.name]!r}"))
            else:
                accepted[item.name] = item
                owners[item.name] = plugin
        return accepted


def _is_builtin(entry: EntryPoint) -> bool:
    return entry.module == BUILTIN.module


def discover(entries: Iterable[EntryPoint]) -> Registry:
    """Load the built-in plugin first, so that it keeps its names, and then the others by name."""
    registry = Registry()
    for entry in sorted(entries, key=lambda each: (not _is_builtin(each), each.name)):
        registry.load(entry)
    return registry


@functools.cache
def installed() -> Registry:
    """Return the plugins of this Python environment. They are loaded on the first call."""
    entries = list(entry_points(group=GROUP))
    if not any(map(_is_builtin, entries)):  # A frozen application may have no package metadata.
        entries.append(BUILTIN)
    return discover(entries)


def providers() -> list[Provider]:
    return list(installed().providers)


def failures() -> list[Failure]:
    return list(installed().failures)


def rules() -> Mapping[str, Rule]:
    return installed().items("rules")


def overlays() -> Mapping[str, Overlay]:
    return installed().items("overlays")


def tools() -> Mapping[str, Tool]:
    return installed().items("tools")


def readers() -> tuple[Reader, ...]:
    return installed().readers()


def reports() -> Mapping[str, Report]:
    return installed().items("reports")
