"""Checking one file or scene, in the main process or in a worker."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from meshclash.errors import LoadError, MeshclashError
from meshclash.files.reading import Model, read_model
from meshclash.finding import Finding
from meshclash.plugins import discovery
from meshclash.plugins.report import Illustrator
from meshclash.plugins.results import FileResult
from meshclash.validation.config.policy import CheckLimits, Policy, relative_name
from meshclash.validation.inspection import inspect_scene

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

# A picture shows up to this many faces, edges or points, however few the report lists.
_MAX_DRAWN = 20_000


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


def check_file(job: Job) -> FileResult:
    """Check a file. If it cannot be read or checked, the result's `error` says why."""
    try:
        model = read_model(
            job.location,
            readers=discovery.readers(),
            limits=job.policy.limits.reading,
            root=job.root,
        )
        result = check_scene(model.scene, job.path, job.policy, model, job.illustrator)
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
    used = (relative_name(path, job.location.parent) for path in model.dependencies)
    return replace(result, dependencies=tuple(used))


def check_scene(
    scene: Scene,
    name: str,
    policy: Policy,
    model: Model | None = None,
    illustrator: str | None = None,
) -> FileResult:
    settings = policy.settings(scene.units)
    if illustrator:
        settings = replace(settings, max_listed=max(settings.max_listed, _MAX_DRAWN))
    inspection = inspect_scene(
        scene,
        settings,
        notes=model.notes if model else (),
        missing_textures=model.missing_textures if model else None,
    )
    errors = [str(crash) for crash in inspection.crashed]
    pictures: list[str] = []
    if illustrator and isinstance(report := discovery.reports()[illustrator], Illustrator):
        try:
            pictures = list(report.illustrate(scene, inspection.findings))
        except Exception as error:  # The findings are still valid if a plugin's report fails.
            errors.append(f"report {illustrator!r} crashed: {type(error).__name__}: {error}")
    limits = policy.limits
    findings = tuple(_truncated(finding, limits) for finding in inspection.findings)
    return FileResult(
        path=name,
        faces=sum(len(part.mesh.faces) for part in scene),
        parts=len(scene),
        error="; ".join(errors) or None,
        findings=findings,
        skipped=inspection.skipped,
        pictures=dict(zip(findings, pictures)),
    )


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
