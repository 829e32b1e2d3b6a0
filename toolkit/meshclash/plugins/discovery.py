"""Finding the installed plugins. One that fails is named in `failures()`, and the rest go on."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from meshclash.plugins.contracts import KINDS, Kind, breach
from meshclash.plugins.plugin import Plugin

if TYPE_CHECKING:
    from meshclash.plugins import Overlay, Reader, Report, Rule, Tool

GROUP = "meshclash.plugins"


@dataclass(frozen=True)
class Provider:
    """A plugin that loaded: its entry point's name, its package, and its sound items by name."""

    name: str
    package: str
    version: str
    items: Mapping[Kind, Mapping[str, Any]]


@dataclass(frozen=True)
class Failure:
    """A plugin that did not load, or an item of it that was refused."""

    plugin: str
    reason: str

    def __str__(self) -> str:
        return f"plugin {self.plugin!r}: {self.reason}"


@dataclass
class Registry:
    """The plugins behind some entry points."""

    providers: list[Provider] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    def items(self, kind: Kind) -> Mapping[str, Any]:
        return MappingProxyType(
            {name: item for each in self.providers for name, item in each.items[kind].items()}
        )

    def provider_of(self, kind: Kind, name: str) -> Provider | None:
        return next((each for each in self.providers if name in each.items[kind]), None)

    def load(self, entry: EntryPoint) -> None:
        try:
            plugin = entry.load()
            if not isinstance(plugin, Plugin):
                raise TypeError(f"{entry.value} must be a Plugin, not {type(plugin).__name__}")
            items = {kind: self._admit(entry.name, kind, getattr(plugin, kind)) for kind in KINDS}
        except (Exception, SystemExit) as error:  # importing runs the plugin's own code
            self.failures.append(Failure(entry.name, f"{type(error).__name__}: {error}"))
        else:
            package, version = (entry.dist.name, entry.dist.version) if entry.dist else ("", "")
            self.providers.append(Provider(entry.name, package, version, items))

    def _admit(self, plugin: str, kind: Kind, items: Iterable[Any]) -> dict[str, Any]:
        admitted: dict[str, Any] = {}
        for item in items:
            if reason := breach(kind, item):
                self.failures.append(Failure(plugin, reason))
            elif (owner := self.provider_of(kind, item.name)) or item.name in admitted:
                taken = f"{kind.removesuffix('s')} {item.name!r}: the name is taken by plugin"
                self.failures.append(
                    Failure(plugin, f"{taken} {owner.name if owner else plugin!r}")
                )
            else:
                admitted[item.name] = item
        return admitted


def discover(entries: Iterable[EntryPoint]) -> Registry:
    """Load plugins: ours first, so that its names stay its own, then by name."""
    registry = Registry()
    for entry in sorted(entries, key=lambda each: (each.module != "meshclash.builtin", each.name)):
        registry.load(entry)
    return registry


@functools.cache
def installed() -> Registry:
    """The plugins of this environment, loaded once."""
    return discover(entry_points(group=GROUP))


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
    return tuple(installed().items("readers").values())


def reports() -> Mapping[str, Report]:
    return installed().items("reports")
