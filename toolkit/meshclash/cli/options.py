"""Declaring options, the options that several commands share, and wildcards on Windows."""

import glob
import os
from collections.abc import Sequence
from typing import Annotated, Any

import typer


def option(flags: str, metavar: str | None, help: str, **more: Any) -> Any:
    """Declare an option with `flags` such as "--jobs -j". `help` must explain the default."""
    return typer.Option(*flags.split(), metavar=metavar, help=help, show_default=False, **more)


def with_files_expanded(app: typer.Typer, words: Sequence[str]) -> list[str]:
    """Expand `~` and the wildcards in file names, which the shells of Windows leave to a program.

    Typer would expand the values of options too, and so turn `--parts "hub*"` into `hub.step`.
    """
    group: Any = typer.main.get_command(app)
    if not words or words[0] not in group.commands:
        return list(words)
    options = [each for each in group.commands[words[0]].params if hasattr(each, "is_flag")]
    takes_value = {flag for each in options if not each.is_flag for flag in each.opts}
    expanded = [words[0]]
    for before, word in zip(words, map(os.path.expanduser, words[1:])):
        is_pattern = before not in takes_value and not os.path.lexists(word)
        matches = glob.glob(word, recursive=True) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [word]
    return expanded


RootOption = Annotated[
    str | None, option("--root", "FOLDER", "Let models refer to any file under this folder.")
]
