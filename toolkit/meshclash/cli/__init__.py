"""The command line: one file a command, which parses, calls and prints.

A command's file imports nothing heavy at its top, so that `--help` is quick. It may let any
`MeshclashError` escape: `main` prints it and exits with 2.
"""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import meshclash
from meshclash.cli import check, collide, demo, pick, plugins, rules, view
from meshclash.cli.console import Status, announcing_compilation, complain, emit
from meshclash.errors import MeshclashError

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    help="Exact collision, picking and validation of 3D meshes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(check.check)
app.command()(collide.collide)
app.command()(pick.pick)
app.command()(view.view)
app.command()(demo.demo)
app.command()(rules.rules)
app.command()(plugins.plugins)


def _show_version(asked: bool) -> None:
    if asked:
        emit(f"meshclash {meshclash.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit. With `MESHCLASH_DEBUG` set, an error shows its traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a name may be in a script that it cannot show
            stream.reconfigure(errors="backslashreplace")
    # Searching the libraries' objects for garbage, as they load and at exit, is a quarter of a run.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    debugging = bool(os.environ.get("MESHCLASH_DEBUG"))
    if not debugging:  # libraries log their tracebacks, with users' text in them
        logging.lastResort = logging.NullHandler()
    try:
        with announcing_compilation():
            app(arguments, prog_name="meshclash")
    except KeyboardInterrupt:
        sys.exit(Status.INTERRUPTED)
    except Exception as error:
        if debugging:
            raise
        complain(_explain(error))
    sys.exit(Status.TROUBLE)


def _explain(error: Exception) -> str:
    if isinstance(error, MeshclashError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"unexpected {type(error).__name__}: {error} (MESHCLASH_DEBUG=1 shows where)"
