"""A shorthand for declaring options, and the options that several commands share."""

from typing import Annotated, Any

import typer


def option(flags: str, metavar: str | None, help: str, **more: Any) -> Any:
    """Declare an option with `flags` such as "--jobs -j". `help` must explain the default."""
    return typer.Option(*flags.split(), metavar=metavar, help=help, show_default=False, **more)


RootOption = Annotated[
    str | None, option("--root", "FOLDER", "Let models refer to any file under this folder.")
]
