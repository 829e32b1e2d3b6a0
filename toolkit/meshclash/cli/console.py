"""Output for all commands. Results go to stdout or a file, and everything else to stderr.

Pass any text that came from a user, such as a path or a part's name, through `escape_controls`.
"""

import contextlib
import errno
import itertools
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TextIO, cast

from meshclash.errors import ArgumentError
from meshclash.kernel.storage import write_atomically
from meshclash.plugins.text import escape_controls

_LOG_SECONDS = 15


class ExitCode(IntEnum):
    """The exit codes. A command ends with `raise typer.Exit(code)`."""

    PASSED = 0
    FAILED = 1  # There is an error-level finding or a clash.
    ERROR = 2  # The usage was wrong, a file could not be read or written, or a plugin crashed.
    INTERRUPTED = 130


_failed_streams: list[TextIO] = []


def print_status(message: object) -> None:
    """Print a message to stderr."""
    _write(sys.stderr, escape_controls(message) + "\n")


def _write(stream: TextIO, content: str | bytes) -> None:
    """Write to stdout or stderr. After a failure the work goes on, and `final_code` reports it.

    A closed pipe is no failure: its reader, such as `head`, has all that it wants.
    """
    try:
        if isinstance(content, bytes):
            stream.buffer.write(content)
        else:
            stream.write(content)
        stream.flush()
    except OSError as error:
        # Python flushes the stream again at exit, which must not fail.
        with contextlib.suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if not _is_closed_pipe(error):
            _failed_streams.append(stream)
            if stream is sys.stdout:
                print_error(f"cannot write to stdout: {error.strerror or error}")


def _is_closed_pipe(error: OSError) -> bool:
    """Return whether a write failed because its reader has gone. Windows says so with EINVAL."""
    on_windows = os.name == "nt" and error.errno == errno.EINVAL
    return on_windows or isinstance(error, BrokenPipeError)


def final_code(code: int | str | None) -> int | str | None:
    """Flush stdout and stderr. Return `code`, or `ExitCode.ERROR` if any output was lost."""
    for stream in (sys.stdout, sys.stderr):
        if stream.writable():
            _write(stream, "")
    lost = bool(_failed_streams)
    _failed_streams.clear()
    return ExitCode.ERROR if lost and code != ExitCode.INTERRUPTED else code


def print_error(message: object) -> None:
    """Print an error to stderr without exiting."""
    print_status(f"error: {message}")


def wants_color(output: Path | None = None) -> bool:
    """Return whether to colour the result, following no-color.org and force-color.org."""
    if output is not None or os.environ.get("NO_COLOR"):
        return False
    terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    if terminal and os.name == "nt":
        from rich.console import detect_legacy_windows

        terminal = not detect_legacy_windows()  # The old console would print the escape codes.
    return terminal or bool(os.environ.get("FORCE_COLOR"))


def check_output(output: Path | None, inputs: Iterable[str | Path]) -> None:
    """Refuse an output file that cannot be written or is an input. Call it before the work."""
    if output is None:
        return
    if output.is_dir():
        raise ArgumentError(f"cannot write {output}: it is a folder")
    if not output.parent.is_dir():
        raise ArgumentError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(Path(path).exists() and output.samefile(path) for path in inputs):
        raise ArgumentError(f"cannot write {output}: it is one of the inputs")


def emit(
    result: str | bytes, output: Path | None = None, inputs: Iterable[str | Path] = ()
) -> None:
    """Print a command's result, or write it to `output`, which must not be one of the `inputs`."""
    if isinstance(result, str) and result and not result.endswith("\n"):
        result += "\n"
    if output is None:
        if isinstance(result, bytes) and sys.stdout.isatty():
            raise ArgumentError("this report is not text; give --output FILE")
        _write(sys.stdout, result)
        return
    check_output(output, inputs)
    try:
        write_atomically(output, result.encode() if isinstance(result, str) else result)
    except OSError as error:
        raise ArgumentError(f"cannot write {output}: {error.strerror}") from error


@dataclass(frozen=True)
class Progress:
    """The means to update a progress line. Call it as each item is done."""

    advance: Callable[[], None]
    describe: Callable[[str], None]

    def __call__(self) -> None:
        self.advance()

    def reading(self, work: str, share: float | None) -> None:
        """Show a reader's step after the label, or nothing more if `work` is empty."""
        self.describe(work if share is None else f"{work} {share:.0%}")


@contextlib.contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Progress]:
    """Show a bar on stderr while the block runs. Without a `total`, it only pulses."""
    if not sys.stderr.isatty():
        yield _logged_progress(label, total)
        return
    from rich import console, progress

    total = total if total and total > 1 else None
    counters = [progress.MofNCompleteColumn(), progress.TimeRemainingColumn()] if total else []
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        *counters,
        progress.TextColumn("{task.fields[step]}", markup=False),
        console=console.Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(escape_controls(label), total=total, step="")
        yield Progress(
            lambda: bar.advance(task), lambda step: bar.update(task, step=escape_controls(step))
        )


def _logged_progress(label: str, total: int | None) -> Progress:
    """Print progress at intervals, for logs that cannot show a bar."""
    done, count, last = itertools.count(1), "", time.monotonic()

    def describe(step: str) -> None:
        nonlocal last
        if (count or step) and time.monotonic() - last > _LOG_SECONDS:
            last = time.monotonic()
            print_status(": ".join(filter(None, (label, count, step))))

    def advance() -> None:
        nonlocal count
        number = next(done)
        count = f"{number:,} of {total:,}" if total and number < total else ""
        describe("")

    return Progress(advance, describe)


class _StepListener(logging.Handler):
    def __init__(self, line: Progress) -> None:
        super().__init__()
        self._line = line

    def emit(self, record: logging.LogRecord) -> None:
        self._line.reading(*cast("tuple[str, float | None]", record.args))


@contextlib.contextmanager
def checking_progress(files: int) -> Iterator[Progress]:
    """Show the progress of a check, with the steps that the pool logs for its workers' readers."""
    log = logging.getLogger("meshclash.reading")
    log.setLevel(logging.DEBUG)
    with progress("Checking", files) as line:
        log.addHandler(listener := _StepListener(line))
        try:
            yield line
        finally:
            log.removeHandler(listener)


class _CompileNotice(logging.Handler):
    announced = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.announced:
            self.announced = True
            print_status("Compiling for this machine. This happens once; later runs are quick.")


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    """Print a notice the first time that a kernel has to be compiled."""
    log, notice = logging.getLogger("meshclash.compile"), _CompileNotice()
    log.setLevel(logging.INFO)
    log.addHandler(notice)
    try:
        yield
    finally:
        log.removeHandler(notice)
