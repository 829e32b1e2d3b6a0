"""A run of `check`: look in the cache, check the remaining files, and apply the baselines."""

import contextlib
import os
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from meshclash.kernel.threads import run_each
from meshclash.plugins import discovery
from meshclash.plugins.results import CheckResult, FileResult
from meshclash.validation.baseline import Baseline
from meshclash.validation.run.cache import ResultCache
from meshclash.validation.run.job import Job, check_file
from meshclash.validation.run.targets import Selection, Target

Outcomes = Generator[tuple[Job, FileResult], None, None]
Executor = Callable[[Sequence[Job]], Outcomes]


def run_here(jobs: Sequence[Job]) -> Outcomes:
    """Run jobs in this process. Limits on time and memory do not apply."""
    return ((job, check_file(job)) for job in jobs)


def run(
    selection: Selection,
    execute: Executor,
    *,
    cache: ResultCache | None = None,
    illustrator: str | None = None,
    update_baselines: bool = False,
    advance: Callable[[], None] = lambda: None,
) -> CheckResult:
    """Check the selected files. `advance` is called after each file."""
    paths = {target.config.baseline for target in selection.targets}
    baselines = {
        path: Baseline(path) if update_baselines and not path.exists() else Baseline.read(path)
        for path in paths
        if path is not None
    }
    jobs = [_job(target, illustrator) for target in selection.targets]

    def known_result(index: int) -> FileResult | None:
        job, error = jobs[index], selection.targets[index].error
        result = job.failure(error) if error else cache.get(job) if cache else None
        if result is not None:
            advance()
        return result

    known = run_each(known_result, range(len(jobs)))
    results = {result.path: result for result in known if result is not None}
    if pending := [job for job in jobs if job.path not in results]:
        with contextlib.closing(execute(pending)) as outcomes:
            for job, result in outcomes:
                if cache:
                    cache.put(job, result)  # Storing it at once lets an interrupted run resume.
                results[job.path] = result
                advance()
    for path, baseline in baselines.items():
        own = (target for target in selection.targets if target.config.baseline == path)
        baseline.follow_moves([results[target.path] for target in own])
    for target, job in zip(selection.targets, jobs):
        if target.config.baseline is not None:
            baseline = baselines[target.config.baseline]
            if update_baselines:
                baseline.accept(results[job.path], job.policy)
            results[job.path] = baseline.apply(results[job.path], job.policy)
    if update_baselines:
        for baseline in baselines.values():
            baseline.write()
    return CheckResult(
        tuple(results[job.path] for job in jobs), plugin_errors(), tuple(selection.unsupported)
    )


def plugin_errors() -> tuple[str, ...]:
    return tuple(map(str, discovery.failures()))


def _job(target: Target, illustrator: str | None) -> Job:
    # Symlinks and `..` in the folder are resolved. The file's own name is kept, even for a symlink.
    folder, name = os.path.split(target.path)
    return Job(
        path=target.path,
        location=Path(os.path.realpath(folder), name),
        root=None if target.root is None else Path(os.path.realpath(target.root)),
        policy=target.config.policy(target.path),
        illustrator=illustrator,
    )
