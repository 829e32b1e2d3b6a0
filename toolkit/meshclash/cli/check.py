"""`meshclash check`."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshclash.cli.console import ExitCode, check_output, checking_progress, print_error
from meshclash.cli.loading import LoadFlags, with_load_flags
from meshclash.cli.options import RootOption, option
from meshclash.cli.reporting import (
    FormatOption,
    Formats,
    OutputsOption,
    choose_reports,
    is_on_screen,
    print_written,
    publish,
)
from meshclash.errors import ArgumentError

if TYPE_CHECKING:
    from meshclash.plugins.results import CheckResult
    from meshclash.validation.config.policy import Config
    from meshclash.validation.run.runner import Executor
    from meshclash.validation.run.targets import Selection


@with_load_flags
def check(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Files and folders.")],
    format: FormatOption = None,
    outputs: OutputsOption = None,
    verbose: Annotated[
        bool, option("--verbose -v", None, "List every file, and every part of each finding.")
    ] = False,
    profile: Annotated[
        str | None, option("--profile -p", "NAME", "default, game, print or physics.")
    ] = None,
    exact: Annotated[bool, option("--exact", None, "Weld only vertices that are equal.")] = False,
    select: Annotated[
        list[str] | None, option("--select", "RULE,...", "Run only these rules.")
    ] = None,
    ignore: Annotated[
        list[str] | None, option("--ignore", "RULE,...", "Do not run these rules.")
    ] = None,
    config: Annotated[
        Path | None, option("--config", "FILE", "Use this config, not the nearest one.")
    ] = None,
    baseline: Annotated[
        Path | None, option("--baseline", "FILE", "Fail only on findings that are not in it.")
    ] = None,
    update_baseline: Annotated[
        bool, option("--update-baseline", None, "Accept today's findings into the baseline.")
    ] = False,
    root: RootOption = None,
    force_exclude: Annotated[
        bool, option("--force-exclude", None, "Apply the config's `exclude` to named files too.")
    ] = False,
    time_limit: Annotated[
        str | None, option("--time-limit", "SECONDS", "The time allowed per file; 900 by default.")
    ] = None,
    memory_limit: Annotated[
        str | None, option("--memory-limit", "SIZE", "The memory allowed per worker, such as 4GB.")
    ] = None,
    limit: Annotated[
        list[str] | None, option("--limit", "NAME=VALUE", "Set any limit, such as file-bytes=8GB.")
    ] = None,
    jobs: Annotated[
        int | None, option("--jobs -j", "N", "Worker processes; one a core by default.", min=1)
    ] = None,
    scheduler: Annotated[
        str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.")
    ] = None,
    no_cache: Annotated[bool, option("--no-cache", None, "Check unchanged files again.")] = False,
    *,
    loading: LoadFlags,
) -> None:
    """Validate models, and the models in folders.

    Exits with 0 if all passed, 1 on an error-level finding, and 2 if a file could not be checked.
    """
    from meshclash.validation.config.files import Configs, read_config
    from meshclash.validation.run.cache import ResultCache
    from meshclash.validation.run.runner import run
    from meshclash.validation.run.targets import find_targets

    formats = choose_reports("check", format, outputs, paths)
    illustrator = _illustrator(formats)
    if root is not None and not Path(root).is_dir():
        raise ArgumentError(f"--root must be a folder, and {root} is not")
    limits = {"seconds": time_limit, "memory": memory_limit}
    limits |= {name: value for name, _, value in (each.partition("=") for each in limit or ())}
    flags = _flags(profile, exact, select, ignore, baseline, limits, loading)
    configs = Configs(read_config(config) if config else None, flags)
    found = find_targets(paths, configs, root=root, force_exclude=force_exclude)
    if update_baseline and not all(target.config.baseline for target in found.targets):
        raise ArgumentError("--update-baseline needs --baseline FILE, or `baseline` in the config")
    for output in outputs or ():
        check_output(output, configs.files())
    with checking_progress(len(found.targets)) as advance:
        result = run(
            found,
            _executor(jobs, scheduler),
            cache=None if no_cache else ResultCache(),
            illustrator=illustrator,
            update_baselines=update_baseline,
            advance=advance,
        )
    given = {"profile": profile, "select": _names(select), "ignore": _names(ignore), "exact": exact}
    options = {name: value for name, value in {**given, **limits}.items() if value}
    result = replace(result, options={**_config_files(found), **options, **loading})
    errors = _errors(result)
    if not is_on_screen(formats):
        for message in errors:
            print_error(message)
    used = (Path(file.path).parent / name for file in result.files for name in file.dependencies)
    publish(formats, result, [*configs.files(), *used] if outputs else (), verbose=verbose)
    if outputs:
        print_written(result.summary, outputs)
    raise typer.Exit(ExitCode.ERROR if errors else ExitCode.PASSED if result else ExitCode.FAILED)


def _flags(
    profile: str | None,
    exact: bool,
    select: list[str] | None,
    ignore: list[str] | None,
    baseline: Path | None,
    limits: dict[str, str | None],
    loading: LoadFlags,
) -> "Config":
    """Convert the flags to a config, so that the config schema validates them too."""
    from meshclash.validation.config.files import config_from
    from meshclash.validation.config.policy import Config, Layer

    given = {
        "profile": profile,
        "select": _names(select),
        "rules": dict.fromkeys(_names(ignore), "off"),
        "limits": {name: value for name, value in limits.items() if value is not None},
    }
    table = {key: value for key, value in given.items() if value}
    layers = config_from(table).layers if table else ()
    if exact or loading:
        layers += (Layer(weld_tolerance=0 if exact else None, loading=loading),)
    return Config(layers=layers, baseline=baseline)


def _config_files(found: "Selection") -> dict[str, list[str]]:
    """Return the configs and the baselines that were used, relative to the working folder."""
    from meshclash.validation.config.policy import relative_name

    configs = [target.config for target in found.targets]
    used = {"config": {c.source for c in configs}, "baseline": {c.baseline for c in configs}}
    return {
        kind: sorted(relative_name(path, Path.cwd()) for path in paths if path)
        for kind, paths in used.items()
        if any(paths)
    }


def _illustrator(formats: Formats) -> str | None:
    """Return the name of the report for which the workers draw pictures."""
    from meshclash.plugins import discovery
    from meshclash.plugins.report import Illustrator

    reports = discovery.reports()
    names = sorted({name for name in formats.values() if isinstance(reports[name], Illustrator)})
    if len(names) > 1:
        raise ArgumentError(
            f"only one report of a run can have pictures, not {' and '.join(names)}"
        )
    return names[0] if names else None


def _names(lists: list[str] | None) -> list[str]:
    return [name.strip() for names in lists or () for name in names.split(",")]


def _executor(jobs: int | None, scheduler: str | None) -> "Executor":
    from meshclash.validation.run.cluster import run_on_cluster
    from meshclash.validation.run.pool import run_in_processes

    if scheduler:
        return functools.partial(run_on_cluster, address=scheduler)
    return functools.partial(run_in_processes, processes=jobs)


def _errors(result: "CheckResult") -> list[str]:
    return [*result.errors, *(f"{file.path}: {file.error}" for file in result.files if file.error)]
