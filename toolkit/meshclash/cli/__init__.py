"""The command line. Each command has one file, which parses flags, calls the library and prints.

A command's file imports nothing heavy at its top level, so that `--help` is quick. A command may
raise any `MeshclashError`: `main` prints it and exits with 2.
"""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn, TextIO

import typer

import meshclash
from meshclash.cli import (
    check,
    collide,
    compile,
    demo,
    fix,
    init,
    motion,
    pick,
    plugins,
    rules,
    view,
)
from meshclash.cli.console import ExitCode, announcing_compilation, emit, final_code, print_error
from meshclash.cli.options import with_files_expanded
from meshclash.errors import MeshclashError
from meshclash.warmup.processes import compiling_ahead

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    help="Exact collision, picking and validation of 3D meshes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
# On a first run, spare cores compile the kernels that a command comes to last.
app.command()(compiling_ahead("shared_regions", "topology")(check.check))
app.command()(init.init)
app.command()(fix.fix)
app.command()(compiling_ahead("distances", "contacts")(collide.collide))
app.command()(motion.motion)
app.command()(pick.pick)
app.command()(view.view)
app.command()(demo.demo)
app.command()(rules.rules)
app.command()(plugins.plugins)
app.command("compile")(compile.compile_kernels)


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
    sys.stdout, sys.stderr = sys.stdout or _closed_stream(), sys.stderr or _closed_stream()
    # Windows would write to a file or a pipe in its code page, but the reports declare UTF-8.
    encoding = "utf-8" if os.name == "nt" and not os.environ.get("PYTHONIOENCODING") else None
    for stream in (sys.stdout, sys.stderr):
        # A name may have characters that the stream's encoding lacks.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # With the defaults, garbage collection during imports and at exit takes a quarter of a run.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    debugging = bool(os.environ.get("MESHCLASH_DEBUG"))
    if not debugging:  # Libraries log tracebacks that contain users' unescaped text.
        logging.lastResort = logging.NullHandler()
    if arguments is None and os.name == "nt":
        arguments = with_files_expanded(app, sys.argv[1:])
    sys.exit(final_code(_run(arguments, debugging)))


def _closed_stream() -> TextIO:
    """Return a stream that refuses every write. Python has none for a closed descriptor."""
    return Path(os.devnull).open()


def _run(arguments: Sequence[str] | None, debugging: bool) -> int | str | None:
    try:
        with announcing_compilation():
            app(arguments, prog_name="meshclash")
    except SystemExit as ending:
        # Typer exits with 1 when it prints help to a closed pipe.
        return ExitCode.PASSED if isinstance(ending.__context__, BrokenPipeError) else ending.code
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except Exception as error:
        if debugging:
            raise
        print_error(_explain(error))
    return ExitCode.ERROR


def _explain(error: Exception) -> str:
    if isinstance(error, MeshclashError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"unexpected {type(error).__name__}: {error} (MESHCLASH_DEBUG=1 shows where)"
