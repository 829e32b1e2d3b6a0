"""The child process of `run_isolated`. It is run by its path, so that it starts quickly.

It reads pickled requests from stdin until that closes. It answers each with pickled pairs of a kind
and a value: any number of "yield", then one of "return", "refuse", "no memory", "no library" and
"fail".
"""

import faulthandler
import os
import pickle
import sys
from collections.abc import Generator, Iterator
from importlib.util import find_spec, module_from_spec


def serve(module: str) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print their messages on stdout
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # leave no core dump among the models
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        for message in _answer(module):
            faulthandler.cancel_dump_traceback_later()  # the parent may be slow to take a message
            pickle.dump(message, answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


def _answer(module: str) -> Iterator[tuple[str, object]]:
    try:
        _skip_subpackages(module)
        function, args, seconds = pickle.load(sys.stdin.buffer)
        _end_process_after(seconds)
        answer = function(*args)
        while isinstance(answer, Generator):
            try:
                yield "yield", next(answer)
            except StopIteration as end:
                answer = end.value
            _end_process_after(seconds)
        yield "return", answer
    except ValueError as error:
        yield "refuse", str(error)
    except MemoryError:
        yield "no memory", None
    except ImportError as error:
        # The request may be half read. Closing the pipe keeps the parent from waiting to write it.
        os.close(0)
        yield "no library", str(error)
    except Exception as error:
        os.close(0)
        yield "fail", f"failed: {type(error).__name__}: {error}"


def _skip_subpackages(module: str) -> None:
    """Register the subpackages above a module without running their `__init__.py`.

    Those of a plugin import all its rules and tools, which takes longer than most files do.
    """
    names = module.split(".")
    for package in (".".join(names[:count]) for count in range(2, len(names))):
        if package not in sys.modules and (spec := find_spec(package)):
            sys.modules[package] = module_from_spec(spec)


def _end_process_after(seconds: float) -> None:
    """Start a watchdog that needs no GIL, and that works even if the parent is gone."""
    faulthandler.dump_traceback_later(max(seconds, 1e-3), exit=True)


if __name__ == "__main__":
    try:
        serve(sys.argv[1])
    finally:
        os._exit(0)  # a library's destructors may crash or hang
