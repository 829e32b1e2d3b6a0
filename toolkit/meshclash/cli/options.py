"""How a command declares its options, and those that several commands have."""

from typing import Annotated, Any

import typer


def option(flags: str, metavar: str | None, help: str, **more: Any) -> Any:
    """`flags` is like "--jobs -j". The help says what the default means, so that is not shown."""
    return typer.Option(*flags.split(), metavar=metavar, help=help, show_default=False, **more)


RootOption = Annotated[
    str | None, option("--root", "FOLDER", "Let models refer to any file under this folder.")
]
