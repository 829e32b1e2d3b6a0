"""Checking one file or scene, in the main process or in a worker."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from meshclash.errors import LoadError, MeshclashError
from meshclash.files.extras import MissingExtraError
from meshclash.files.options import LoadOptions
from meshclash.files.reading import read_model
from meshclash.finding import Finding
from meshclash.plugins import discovery
from meshclash.plugins.option import unit_of_length
from meshclash.plugins.report import Illustrator
from meshclash.plugins.results import FileResult
from meshclash.plugins.rule_info import options_of, splits
from meshclash.scene.note import Note
from meshclash.validation.config.policy import CheckLimits, Policy, relative_name
from meshclash.validation.inspection import Inspection, inspect_scene
from meshclash.validation.moves import sketch_of

if TYPE_CHECKING:
    from meshclash.files.context import Progress
    from meshclash.scene.scene import Scene

# A picture shows up to this many faces, edges or points, however few the report lists.
_MAX_DRAWN = 20_000
NOT_CHECKED = "it was not checked"  # starts the error of a file whose reader is not installed


@dataclass(frozen=True, kw_only=True)
class Job:
    """Everything needed to check one file. It can be pickled, and its locations are absolute."""

    path: str
    """The path as the user wrote it, for the report."""
    location: Path
    root: Path | None
    policy: Policy
    illustrator: str | None = None
    """The name of the report that draws the findings."""

    def failure(self, reason: str) -> FileResult:
        return FileResult(path=self.path, error=reason)


def check_file(job: Job, progress: Progress | None = None) -> FileResult:
    """Check a file. If it cannot be read or checked, the result's `error` says why."""
    try:
        scene, bodies, dependencies = _read(job, progress)
        result = check_scene(scene, job.path, job.policy, bodies, job.illustrator)
    except MissingExtraError as error:
        return job.failure(f"{NOT_CHECKED}: {error.reason}")
    except LoadError as error:
        return job.failure(error.reason)
    except MemoryError:
        return job.failure("checking it took more memory than there is")
    except MeshclashError as error:
        return job.failure(str(error))
    except Exception as error:
        if os.environ.get("MESHCLASH_DEBUG"):
            raise
        return job.failure(f"checking it failed with {type(error).__name__}: {error}")
    used = (relative_name(path, job.location.parent) for path in dependencies)
    return under_path(replace(result, dependencies=tuple(used)), job.path)


def under_path(result: FileResult, path: str) -> FileResult:
    """Return a file's result with the file named as the user wrote it."""
    return replace(result, path=path, notes=tuple(replace(n, path=path) for n in result.notes))


def needs_bodies(policy: Policy) -> bool:
    """Return whether some rule needs the parts split while the other rules see them whole."""
    rules = policy.known_rules
    wanted = policy.enabled_anywhere() & rules.keys()
    return "split" not in policy.loading and any(splits(rules[name]) for name in wanted)


def _read(job: Job, progress: Progress | None) -> tuple[Scene, Scene | None, Sequence[Path]]:
    """Return the scene, the split scene if it is needed and differs, and the dependencies."""
    from meshclash.files.combining import combine
    from meshclash.scene.part import BODY_OF

    def read(**changes: Any) -> tuple[Scene, Sequence[Path]]:
        options = LoadOptions(**job.policy.loading | changes)
        model = read_model(
            job.location,
            readers=discovery.readers(),
            limits=job.policy.limits.reading,
            root=job.root,
            options=options,
            progress=progress,
        )
        if progress:
            progress("", None)
        return combine([model.scene], options), model.dependencies

    wanted = needs_bodies(job.policy)
    scene, dependencies = read(split=True) if wanted else read()
    if wanted and any(BODY_OF in part.metadata for part in scene):
        return read()[0], scene, dependencies
    return scene, None, dependencies


def check_scene(
    scene: Scene,
    name: str,
    policy: Policy,
    bodies: Scene | None = None,
    illustrator: str | None = None,
) -> FileResult:
    """Check a scene. `bodies` is the same scene split, for the rules that ask for that."""
    bodies = scene if bodies is None else bodies
    policy = policy.matched_in(scene, bodies)
    settings = policy.settings(scene.units)
    if illustrator:
        settings = replace(settings, max_listed=max(settings.max_listed, _MAX_DRAWN))
    inspection = inspect_scene(scene, settings, rules=policy.known_rules, bodies=bodies)
    errors = [str(crash) for crash in inspection.crashed]
    pictures: dict[Finding, str] = {}
    if illustrator and isinstance(report := discovery.reports()[illustrator], Illustrator):
        try:
            pictures = _illustrated(report, inspection.findings, scene, bodies, policy)
        except Exception as error:  # The findings are still valid if a plugin's report fails.
            errors.append(f"report {illustrator!r} crashed: {type(error).__name__}: {error}")
    assumed = () if scene.units else _assumed_units(bodies, policy, inspection)
    limits = policy.limits
    findings = tuple(_truncated(finding, limits) for finding in inspection.findings)
    return FileResult(
        path=name,
        faces=sum(len(part.mesh.faces) for part in scene),
        parts=len(scene),
        error="; ".join(errors) or None,
        findings=findings,
        skipped=inspection.skipped,
        pictures={
            short: pictures[whole]
            for whole, short in zip(inspection.findings, findings)
            if whole in pictures
        },
        units=scene.units,
        display_units=scene.display_units,
        notes=tuple(
            dict.fromkeys([*scene.notes, *bodies.notes, *(Note(name, text) for text in assumed)])
        ),
        _former_names=_former_names(scene) | _former_names(bodies),
        _matches=policy.matches,
        _sketch=sketch_of(scene) if findings else "",
    )


def _illustrated(
    report: Illustrator, findings: Sequence[Finding], scene: Scene, bodies: Scene, policy: Policy
) -> dict[Finding, str]:
    """Draw each finding in the scene that its rule saw."""
    split = {name for name, rule in policy.known_rules.items() if splits(rule)}
    by_scene: dict[Scene, list[Finding]] = {}
    for finding in findings:
        by_scene.setdefault(bodies if finding.rule in split else scene, []).append(finding)
    return {
        finding: picture
        for subject, own in by_scene.items()
        for finding, picture in zip(own, report.illustrate(subject, own))
    }


def _assumed_units(scene: Scene, policy: Policy, inspection: Inspection) -> Iterator[str]:
    """Yield a note for each rule that took a scene without a unit to be in that of its options."""
    skipped = {skip.rule for skip in inspection.skipped if not skip.parts}
    parts = (part.name for part in scene if any(layer.parts for layer in policy.layers))
    for part in (None, *parts):
        for name, settings in policy.rules(part).items():
            lengths = (each.name for each in options_of(policy.known_rules[name]) if each.length)
            for option in lengths if name not in skipped else ():
                if unit := unit_of_length(str(settings.options.get(option, 0))):
                    yield (
                        f"it states no unit, so the rule {name} took it to be in {unit}; "
                        "if it is in another, give --assume-units"
                    )


def _former_names(scene: Scene) -> dict[str, tuple[str, ...]]:
    from meshclash.scene.part import ALIAS, BODY_OF

    return {
        part.name: names
        for part in scene
        if (names := tuple(part.metadata[k] for k in (BODY_OF, ALIAS) if k in part.metadata))
    }


def _truncated(finding: Finding, limits: CheckLimits) -> Finding:
    """Truncate a finding's lists, because a run keeps the findings of all files in memory."""
    faces, points = limits.listed_faces, limits.listed_points
    if len(finding.faces) <= faces and max(len(finding.edges), len(finding.points)) <= points:
        return finding
    return replace(
        finding,
        faces=finding.faces[:faces],
        edges=finding.edges[:points],
        points=finding.points[:points],
        cut_short=True,
    )
