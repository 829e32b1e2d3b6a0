"""Running rules on one scene."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from meshclash.errors import NotFoundError
from meshclash.finding import SEVERITIES, Finding, by_importance
from meshclash.plugins import discovery
from meshclash.plugins.context import RuleContext
from meshclash.plugins.results import Skip
from meshclash.plugins.rule import Rule, Skipped
from meshclash.plugins.rule_info import splits
from meshclash.plugins.settings import RuleSettings, Settings

if TYPE_CHECKING:
    from meshclash.mesh.mesh import Mesh
    from meshclash.mesh.surface import Surface
    from meshclash.scene.note import Note
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

NOTE_RULE = "reader-note"
_LOST_REMEDY = (
    "Export the file again, or supply what it refers to. What is missing was not checked."
)


@dataclass(frozen=True)
class Crash:
    """A rule that raised an error, and the first part on which it did."""

    rule: str
    plugin: str
    error: str
    part: str | None = None

    def __str__(self) -> str:
        plugin = f" of plugin {self.plugin!r}" if self.plugin else ""
        part = "" if self.part is None else f" on part {self.part!r}"
        return f"rule {self.rule!r}{plugin} crashed{part}: {self.error}"


@dataclass(frozen=True)
class Inspection:
    """The outcome of all rules on a scene. Findings are sorted by severity, size and part."""

    findings: tuple[Finding, ...] = ()
    skipped: tuple[Skip, ...] = ()
    crashed: tuple[Crash, ...] = ()


def inspect_scene(
    scene: Scene,
    settings: Settings,
    *,
    bodies: Scene | None = None,
    notes: Sequence[str] | None = None,
    missing_textures: Mapping[str, Sequence[str]] | None = None,
    rules: Mapping[str, Rule] | None = None,
) -> Inspection:
    """Run the `rules` that `settings` enable. By default `rules` are all the installed ones.

    `bodies` is the scene with its parts split, for the rules that ask for that. `notes` and
    `missing_textures` are the scene's by default. A lossy note is an error whatever the settings.
    A mesh's faults are reported once, on its first instance. A rule that raises an error is listed
    as crashed and the others still run, but a `MemoryError` propagates.
    """
    known = discovery.rules() if rules is None else rules
    bodies = scene if bodies is None else bodies
    names = dict.fromkeys(part.name for part in (*scene, *bodies))
    enabled = {name: settings.rules_for(name) for name in names}
    wanted = set(settings.rules).union(*enabled.values())
    if unknown := wanted - set(known):
        raise NotFoundError(f"there is no rule named {min(unknown)!r}")
    surfaces = _SurfaceCache(settings.weld_tolerance)
    settings = replace(settings, part_rules=enabled.__getitem__)
    texts = _note_texts(scene)
    notes = tuple(texts.values()) if notes is None else notes
    missing = scene.missing_textures if missing_textures is None else missing_textures
    lost = [text for note, text in (texts | _note_texts(bodies)).items() if note.lossy]
    collector = _Collector([_lost_geometry(text) for text in lost])
    for rule in known.values():
        if rule.name in wanted:
            subject = bodies if splits(rule) else scene
            for parts in _calls(rule, subject, enabled):
                context = RuleContext(
                    rule=rule,
                    settings=settings,
                    scene=subject,
                    parts=parts,
                    surface_of=surfaces.of,
                    notes=notes,
                    missing_textures=missing,
                )
                collector.run(rule, context)
    return collector.inspection(list(enabled))


def _note_texts(scene: Scene) -> dict[Note, str]:
    """Return the text of each note. It names the note's file only if the scene has several."""
    several = any(note.path != scene._info.path for note in scene.notes)
    return {note: str(note) if several else note.message for note in scene.notes}


def _lost_geometry(text: str) -> Finding:
    return Finding(rule=NOTE_RULE, severity="error", message=text, kind=text, remedy=_LOST_REMEDY)


def _is_too_small(finding: Finding, context: RuleContext) -> bool:
    if finding.size is None:
        return False
    part = None if finding.part is None else context.scene[finding.part]
    return finding.size < context.min_size(part)


def _calls(
    rule: Rule, scene: Scene, enabled: Mapping[str, Mapping[str, RuleSettings]]
) -> Iterator[list[Part]]:
    """Yield the parts for each call of a rule, according to its scope.

    The instances of a mesh share one call if the rule's settings are the same for them.
    """
    parts = [part for part in scene if rule.name in enabled[part.name]]
    if rule.scope == "scene":
        yield parts
    elif rule.scope == "part":
        yield from ([part] for part in parts)
    else:
        instances: dict[tuple[int, str], list[Part]] = {}
        for part in parts:
            instances.setdefault((id(part.mesh), repr(enabled[part.name][rule.name])), []).append(
                part
            )
        yield from instances.values()


@dataclass
class _SurfaceCache:
    """Each mesh's surface, welded when a rule first asks for it."""

    tolerance: float | None
    built: dict[tuple[Mesh, float | None], Surface] = field(default_factory=dict)

    def of(self, part: Part) -> Surface:
        from meshclash.mesh.surface import Surface  # A fully cached run must not load Numba.

        tolerance = self.tolerance
        if tolerance:
            # Convert to the mesh's own units. Rounding the scale lets rotated instances share a
            # surface.
            tolerance /= float(f"{np.linalg.norm(part.pose[:3, :3], 2):.6g}")
        if (key := (part.mesh, tolerance)) not in self.built:
            self.built[key] = Surface(*key)
        return self.built[key]


@dataclass
class _Collector:
    findings: list[Finding] = field(default_factory=list)
    skipped: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    crashed: dict[str, Crash] = field(default_factory=dict)

    def run(self, rule: Rule, context: RuleContext) -> None:
        names = [] if rule.scope == "scene" else [part.name for part in context.parts]
        try:
            for finding in rule.check(context):
                if not isinstance(finding, Finding) or finding.severity not in SEVERITIES:
                    raise TypeError(f"check must yield context.finding(...), not {finding!r}")
                if not _is_too_small(finding, context):
                    self.findings.append(finding)
        except Skipped as reason:
            self.skipped.setdefault((rule.name, str(reason)), []).extend(names)
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            provider = discovery.installed().provider_of("rules", rule.name)
            crash = Crash(
                rule.name,
                provider.name if provider else "",
                f"{type(error).__name__}: {error}",
                names[0] if names else None,
            )
            self.crashed.setdefault(rule.name, crash)

    def inspection(self, parts: list[str]) -> Inspection:
        order: dict[str | None, int] = {name: index for index, name in enumerate(parts)}
        self.findings.sort(key=lambda f: (by_importance(f), order.get(f.part, -1)))
        return Inspection(
            tuple(self.findings),
            tuple(Skip(*key, tuple(names)) for key, names in self.skipped.items()),
            tuple(self.crashed.values()),
        )
