"""A config as plain data, and the settings that it gives a file and its parts."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from meshclash.errors import ArgumentError
from meshclash.files.limits import DEFAULT_LIMITS, Limits
from meshclash.files.units import parse_length
from meshclash.finding import Severity
from meshclash.plugins import discovery
from meshclash.plugins.settings import RuleSettings, Settings
from meshclash.validation.config.profiles import PROFILES

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    from meshclash.plugins.rule import Rule
    from meshclash.scene.scene import Scene


class Change(NamedTuple):
    """A config's changes to one rule."""

    enabled: bool
    severity: Severity | None = None
    options: tuple[tuple[str, object], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Layer:
    """One source of settings: a config's top level, one of its overrides, or the CLI flags."""

    paths: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    profile: str | None = None
    select: tuple[str, ...] | None = None
    """If set, only these rules run, apart from those that `rules` turns on or off."""
    rules: Mapping[str, Change] = field(default_factory=dict)
    weld_tolerance: float | str | None = None
    limits: Mapping[str, Any] = field(default_factory=dict)
    loading: Mapping[str, Any] = field(default_factory=dict)
    """The options of loading that this layer sets, by the names of the fields of `LoadOptions`."""
    own_rules: tuple[Rule, ...] = ()
    """Rules that belong to no installed plugin, from `meshclash.check(rules=)`."""

    def applies_to(self, part: str | None, matches: Mapping[str, Collection[str]]) -> bool:
        if not self.parts:
            return True
        # Names such as "bolt[2]" are common, and should match themselves.
        return part is not None and any(
            part == pattern or fnmatchcase(part, pattern) or part in matches.get(pattern, ())
            for pattern in self.parts
        )


@dataclass(frozen=True, kw_only=True)
class CheckLimits:
    """The limits on the resources for checking one file, and on the size of its findings."""

    seconds: float | None = None
    memory: int | None = None
    counted_pairs: int = 1_000_000
    listed_faces: int = 100
    listed_points: int = 10
    reading: Limits = DEFAULT_LIMITS


@dataclass(frozen=True)
class Policy:
    """The layers that apply to one file, of which a later one wins. The cache hashes its repr."""

    layers: tuple[Layer, ...] = ()
    matches: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The parts that each pattern in the layers' `parts` selects, once the file is loaded."""

    @property
    def loading(self) -> dict[str, Any]:
        return {name: value for layer in self.layers for name, value in layer.loading.items()}

    @property
    def known_rules(self) -> Mapping[str, Rule]:
        """All the rules that could run, by name: the installed ones and the caller's own."""
        return with_installed(rule for layer in self.layers for rule in layer.own_rules)

    def matched_in(self, *scenes: Scene) -> Policy:
        """Return this policy with its patterns resolved in a file's scene, split and unsplit."""
        matches = {
            pattern: frozenset(name for scene in scenes for name in scene.select(pattern))
            for layer in self.layers
            for pattern in layer.parts
        }
        return replace(self, matches=matches)

    def enabled_anywhere(self) -> set[str]:
        """Return the rules that run on the file, or that an override may turn on for some parts."""
        variants = (replace(self, matches={p: ("",)}) for each in self.layers for p in each.parts)
        return set(self.rules()).union(*(variant.rules("") for variant in variants))

    @property
    def limits(self) -> CheckLimits:
        given = {name: value for layer in self.layers for name, value in layer.limits.items()}
        reading = {name: given[name] for name in given if hasattr(DEFAULT_LIMITS, name)}
        others = {name: given[name] for name in given if name not in reading}
        return CheckLimits(reading=Limits(**reading), **others)

    def rules(self, part: str | None = None) -> dict[str, RuleSettings]:
        """Return the rules that run on a part, or with `None` on the file as a whole."""
        layers = [layer for layer in self.layers if layer.applies_to(part, self.matches)]
        profile = next((layer.profile for layer in reversed(layers) if layer.profile), "default")
        settings = PROFILES[profile].rules(self.known_rules)
        enabled = set(settings)
        for layer in layers:
            if layer.select is not None:
                enabled = set(layer.select)
            for name, change in layer.rules.items():
                old = settings.get(name, RuleSettings())
                options = {**old.options, **dict(change.options)}
                settings[name] = RuleSettings(change.severity or old.severity, options)
                enabled = enabled | {name} if change.enabled else enabled - {name}
        return {name: settings.get(name, RuleSettings()) for name in sorted(enabled)}

    def settings_for(self, scene: Scene) -> Settings:
        return self.matched_in(scene).settings(scene.units)

    def settings(self, units: str | None) -> Settings:
        """Return the settings for inspecting a scene that has the given unit."""
        welds = [layer.weld_tolerance for layer in self.layers if layer.weld_tolerance is not None]
        limits = self.limits
        return Settings(
            rules=self.rules(),
            part_rules=self.rules if any(layer.parts for layer in self.layers) else None,
            weld_tolerance=_weld_distance(welds[-1], units) if welds else None,
            max_listed=max(limits.listed_faces, limits.listed_points),
            max_counted=limits.counted_pairs,
        )


@dataclass(frozen=True, kw_only=True)
class Config:
    """One config. Its path patterns have `.gitignore` syntax and are relative to `folder`."""

    folder: Path = field(default_factory=Path.cwd)
    source: Path | None = None
    layers: tuple[Layer, ...] = ()
    exclude: tuple[str, ...] = ()
    baseline: Path | None = None

    def under(self, flags: Config) -> Config:
        """Return this config with the command line's flags applied on top."""
        baseline = flags.baseline or self.baseline
        return replace(self, layers=self.layers + flags.layers, baseline=baseline)

    def excludes(self, path: str, *, folder: bool = False) -> bool:
        return bool(self.exclude) and self._matches(self.exclude, path, "/" * folder)

    def policy(self, path: str | None) -> Policy:
        """Return the policy for a file.

        A `path` of `None` stands for a scene in memory, which matches no path pattern.
        """
        return Policy(
            tuple(
                replace(layer, paths=())
                for layer in self.layers
                if not layer.paths or (path is not None and self._matches(layer.paths, path))
            )
        )

    def _matches(self, patterns: tuple[str, ...], path: str, suffix: str = "") -> bool:
        return compile_patterns(patterns).match_file(relative_name(path, self.folder) + suffix)


def with_installed(own_rules: Iterable[Rule]) -> Mapping[str, Rule]:
    """Return the installed rules and `own_rules`, by name."""
    return {**discovery.rules(), **{rule.name: rule for rule in own_rules}}


def _weld_distance(length: float | str, units: str | None) -> float:
    try:
        return parse_length(length, units)
    except ArgumentError as error:
        raise ArgumentError(f"weld-tolerance: {error}") from None


@functools.cache
def compile_patterns(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)


def relative_name(path: str | Path, folder: Path) -> str:
    """Return a path relative to a folder, with forward slashes on every system."""
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:  # The two are on different Windows drives.
        return Path(path).absolute().as_posix()
