"""`meshclash init`."""

import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshclash.cli.console import ExitCode, checking_progress, emit, print_error, wants_color
from meshclash.cli.options import option
from meshclash.cli.reporting import terminal_width
from meshclash.errors import ArgumentError
from meshclash.plugins.page import Page
from meshclash.plugins.text import pluralize

if TYPE_CHECKING:
    from meshclash.plugins.results import CheckResult

_MAX_RULES = 5


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="The top of a library of models.")
    ] = Path(),
    profile: Annotated[
        str | None,
        option("--profile -p", "NAME", "The profile to use. By default the formats decide."),
    ] = None,
    baseline: Annotated[
        bool | None,
        option(
            "--baseline/--no-baseline",
            None,
            "Accept today's findings, and exclude the files that cannot be read. "
            "By default it asks, if there is a terminal.",
        ),
    ] = None,
) -> None:
    """Write a commented config for a folder of models, and offer to accept today's findings."""
    from meshclash.validation.baseline import Baseline
    from meshclash.validation.config import starter
    from meshclash.validation.config.files import config_from

    config, known = folder / starter.CONFIG_NAME, folder / starter.BASELINE_NAME
    models = _find_models(folder, config)
    if profile is None:
        suggestion = starter.suggest_profile(folder, models)
    else:
        config_from({"profile": profile})
        suggestion = starter.Suggestion(profile, "It was chosen with --profile.")
    (Baseline.read(known) if known.exists() else Baseline(known)).write()
    emit(starter.starter_config(suggestion, {}), config)
    _say(f"Wrote {config} with the profile {suggestion.profile}. {suggestion.reason}")

    result = _check(folder, config)
    _say(result.summary, *_commonest_errors(result))
    broken = _broken_files(result, folder)
    if baseline is None:
        baseline = bool(result.findings or broken) and _ask(len(result.findings), len(broken))
    if baseline:
        emit(starter.starter_config(suggestion, broken), config)
        _say(*(f"Excluded {name}: {cause}" for name, cause in broken.items()))
        result = _check(folder, config, update=True)
        accepted = sum(len(file.accepted) for file in result.files)
        _say(f"{known} accepts {pluralize(accepted, 'finding')}. Commit it with the config.")
    _say(*_next_steps(result, folder))
    errors = [*result.errors, *(f"{f.path}: {f.error}" for f in result.files if f.error)]
    for message in errors:
        print_error(message)
    raise typer.Exit(ExitCode.ERROR if errors else ExitCode.PASSED)


def _find_models(folder: Path, config: Path) -> list[str]:
    """Return the folder's models. Refuse a folder that has none, or that has a config."""
    from meshclash.validation.config.files import Configs
    from meshclash.validation.config.policy import Config
    from meshclash.validation.run.targets import find_targets

    if not folder.is_dir():
        raise ArgumentError(f"{folder} is not a folder")
    if config.exists() or config.is_symlink():
        raise ArgumentError(f"{config} exists already; edit it, or delete it first")
    if source := Configs().of(str(folder)).source:
        if source.parent.samefile(folder):
            raise ArgumentError(f"{source} has the folder's config already; edit that")
        _say(f"The new config will take the place of {source} in this folder.")
    targets = find_targets([str(folder)], Configs(Config())).targets
    if all(target.error for target in targets):
        raise ArgumentError(f"{targets[0].path}: {targets[0].error}")
    return [target.path for target in targets if not target.error]


def _check(folder: Path, config: Path, *, update: bool = False) -> "CheckResult":
    """Check the models that the config governs. A subfolder may have a config of its own."""
    from meshclash.validation.config.files import Configs
    from meshclash.validation.run import pool
    from meshclash.validation.run.cache import ResultCache
    from meshclash.validation.run.runner import run
    from meshclash.validation.run.targets import find_targets

    found = find_targets([str(folder)], Configs())
    found.targets = [t for t in found.targets if t.config.folder.samefile(config.parent)]
    with checking_progress(len(found.targets)) as advance:
        return run(
            found,
            lambda jobs: pool.run_in_processes(jobs, processes=None),
            cache=ResultCache(),
            update_baselines=update,
            advance=advance,
        )


def _commonest_errors(result: "CheckResult") -> list[str]:
    files = Counter(
        rule
        for file in result.files
        for rule in dict.fromkeys(f.rule for f in file.findings if f.severity == "error")
    )
    return [f"  {rule} in {pluralize(n, 'file')}" for rule, n in files.most_common(_MAX_RULES)]


def _broken_files(result: "CheckResult", folder: Path) -> dict[str, str]:
    """Return the cause for each file that no baseline can accept, since it cannot be read whole.

    A file that only needs an extra to be installed is not among them.
    """
    from meshclash.validation.config.policy import relative_name
    from meshclash.validation.run.job import NOT_CHECKED

    causes = {}
    for file in result.files:
        lost = next((note.message for note in file.notes if note.lossy), None)
        cause = file.error if file.status == "unreadable" else lost
        if cause and not cause.startswith(NOT_CHECKED):
            causes[relative_name(file.path, folder)] = cause
    return causes


def _ask(findings: int, broken: int) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    exclude = f" and exclude {pluralize(broken, 'broken file')}" if broken else ""
    question = f"Accept {pluralize(findings, 'finding')}{exclude}, so that only new faults fail?"
    return typer.confirm(question, default=True, err=True)


def _next_steps(result: "CheckResult", folder: Path) -> list[str]:
    command = f"meshclash check {shlex.quote(str(folder))}"
    if result.passed:
        return [f"`{command}` passes, and will fail on a new error."]
    accept = f"To accept the findings in a baseline, run `{command} --update-baseline`."
    return [f"`{command}` lists what is wrong.", *([accept] if result.findings else [])]


def _say(*lines: str) -> None:
    page = Page(wants_color(), terminal_width())
    for line in lines:
        page.line(line, hang=2)
    emit(str(page))
