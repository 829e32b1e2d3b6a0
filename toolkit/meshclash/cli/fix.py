"""`meshclash fix`."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshclash.cli.console import ExitCode, check_output, emit, print_error, progress
from meshclash.cli.loading import LoadFlags, length_flag, with_load_flags
from meshclash.cli.options import RootOption, option
from meshclash.cli.reporting import choose_reports, publish
from meshclash.errors import ArgumentError
from meshclash.plugins.text import escape_controls, pluralize

if TYPE_CHECKING:
    from meshclash.fixing.mender import Sizes
    from meshclash.fixing.run import Fixed
    from meshclash.validation.config.policy import Config
    from meshclash.validation.run.targets import Target

_MAX_LISTED = 5  # parts of one file, unless --verbose


@with_load_flags
def fix(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Files and folders.")],
    output: Annotated[
        str,
        option(
            "--output -o",
            "OUT",
            "A .glb, .gltf, .obj, .stl, .ply or .3mf file, or a folder for several models.",
        ),
    ],
    to: Annotated[
        str | None, option("--to", "ENDING", "The format in an output folder; each file's own.")
    ] = None,
    profile: Annotated[
        str | None, option("--profile -p", "NAME", "default, game, print or physics.")
    ] = None,
    ignore: Annotated[
        list[str] | None, option("--ignore", "RULE,...", "Neither mend nor check these rules.")
    ] = None,
    config: Annotated[
        Path | None, option("--config", "FILE", "Use this config, not the nearest one.")
    ] = None,
    max_crack: Annotated[
        str | None,
        option("--max-crack", "LENGTH", "The widest crack to close; 1e-5 of a mesh's diagonal."),
    ] = None,
    max_hole: Annotated[
        float | None,
        option("--max-hole", "SHARE", "The largest hole to fill; 0.05 of its shell's area."),
    ] = None,
    root: RootOption = None,
    verbose: Annotated[bool, option("--verbose -v", None, "List every part.")] = False,
    *,
    loading: LoadFlags,
) -> None:
    """Mend the faults that have one safe answer, write the models, and check what was written.

    Exits with 0 if all outputs pass, 1 if one has an error left, and 2 if one was not written.
    """
    from meshclash.fixing.outputs import Destination
    from meshclash.fixing.run import fix_files
    from meshclash.plugins.results import CheckResult
    from meshclash.validation.config.files import Configs, read_config
    from meshclash.validation.run.runner import plugin_errors
    from meshclash.validation.run.targets import find_targets

    if root is not None and not Path(root).is_dir():
        raise ArgumentError(f"--root must be a folder, and {root} is not")
    sizes = _sizes(max_crack, max_hole)
    configs = Configs(read_config(config) if config else None, _flags(profile, ignore, loading))
    found = find_targets(paths, configs, root=root)
    if _is_folder(output, paths):
        destination = Destination(Path(output), owns_folder=True)
        targets = _outside(found.targets, output, paths)
        names = _names_in_folder(paths, [target.path for target in targets], to)
    else:
        check_output(Path(output), paths)
        destination, targets = Destination(Path(output).parent, owns_folder=False), found.targets
        names = {paths[0]: _file_name(output, to)}
    destination.protect(configs.files())

    results = []
    with progress("Fixing", len(targets)) as advance:
        for result in fix_files(targets, names, destination, sizes):
            results.append(result)
            advance()
    for result in results:
        if result.error:
            print_error(f"{result.path}: {result.error}")
        emit("\n".join(map(escape_controls, _account(result, verbose))))
    checked = tuple(result.checked for result in results if result.checked)
    left = CheckResult(checked, plugin_errors(), tuple(found.unsupported))
    if checked:
        mended = sum(bool(result.changes) for result in results)
        emit(f"\nWrote {pluralize(len(checked), 'file')}, {mended:,} mended. What is left:\n\n")
        publish(choose_reports("check", None, None, paths), left, verbose=verbose)
    if left.errors or len(checked) < len(results) or any(file.error for file in checked):
        raise typer.Exit(ExitCode.ERROR)
    raise typer.Exit(ExitCode.PASSED if left else ExitCode.FAILED)


def _flags(profile: str | None, ignore: list[str] | None, loading: LoadFlags) -> "Config":
    from meshclash.validation.config.files import config_from
    from meshclash.validation.config.policy import Config, Layer

    rules = {name.strip(): "off" for names in ignore or () for name in names.split(",")}
    table = {"rules": rules, **({"profile": profile} if profile else {})}
    return Config(layers=(*config_from(table).layers, Layer(loading=loading)))


def _sizes(max_crack: str | None, max_hole: float | None) -> "Sizes":
    from meshclash.fixing.mender import Sizes

    if max_crack is not None:
        length_flag("--max-crack", max_crack, "m")  # Each file converts it to its own unit.
    if max_hole is None:
        return Sizes(max_crack)
    if not 0 <= max_hole <= 1:
        raise ArgumentError(f"--max-hole must be from 0 to 1, not {max_hole}")
    return Sizes(max_crack, max_hole)


def _is_folder(output: str, paths: list[str]) -> bool:
    from meshclash.files.writers.formats import FORMATS

    if Path(output).is_dir() or output.endswith(("/", os.sep)):
        return True
    if len(paths) == 1 and not Path(paths[0]).is_dir():
        return False
    if Path(output).exists() or Path(output).suffix.lower() in FORMATS:
        raise ArgumentError(f"several models need a folder as the output, and {output} is a file")
    return True


def _outside(targets: "list[Target]", output: str, paths: list[str]) -> "list[Target]":
    """Leave out what an earlier run wrote, if the output folder lies within an input folder."""
    folder = Path(output).resolve()
    if any(Path(path).resolve() == folder for path in paths):
        raise ArgumentError(f"cannot write {output}: it is one of the inputs")
    if not any(folder.is_relative_to(Path(path).resolve()) for path in paths):
        return targets
    return [
        target
        for target in targets
        if target.path in paths or not Path(target.path).parent.resolve().is_relative_to(folder)
    ]


def _names_in_folder(paths: list[str], files: list[str], to: str | None) -> dict[str, Path]:
    from meshclash.fixing.outputs import relative_names

    names = relative_names(paths, files)
    if to is None:
        return names
    ending = _ending("." + to.lstrip("."), "--to")
    return {file: name.with_suffix(ending) for file, name in names.items()}


def _file_name(output: str, to: str | None) -> Path:
    if to is not None:
        raise ArgumentError("--to is for an output folder; a file's own ending gives its format")
    _ending(Path(output).suffix, f"the ending of {output}")
    return Path(Path(output).name)


def _ending(ending: str, subject: str) -> str:
    from meshclash.files.writers.formats import FORMATS

    if ending.lower() not in FORMATS:
        raise ArgumentError(f"{subject} must be one of {', '.join(FORMATS)}")
    return ending.lower()


def _account(result: "Fixed", verbose: bool) -> Iterator[str]:
    """Yield the lines that say what was done to a file."""
    from meshclash.repairs.repair import describe

    if result.checked is None:
        return
    yield f"{result.path} -> {result.checked.path}{'' if result.changes else ': nothing to mend'}"
    if verbose or len(result.changes) <= _MAX_LISTED:
        yield from (f"  {name}: {describe(each)}" for name, each in result.changes.items())
    else:
        total = sum(map(Counter, result.changes.values()), Counter[str]())
        yield f"  {pluralize(len(result.changes), 'part')}: {describe(total)}"
    if result.lost:
        yield f"  not kept: {'; '.join(result.lost)}"
    yield from (f"  note: {note}" for note in result.notes)
