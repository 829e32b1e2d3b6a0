"""The child process that runs OpenCASCADE. It is run by its path, and imports none of meshclash.

It reads pickled requests from stdin until that closes, and writes a pickled answer to each.
"""

import faulthandler
import os
import pickle
import sys


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # OpenCASCADE prints its messages on stdout
    # cascadio works without trimesh, which would take a second to import.
    sys.modules["trimesh"] = None  # type: ignore[assignment]
    answer: bytes | str = b""
    try:
        import cascadio
    except ImportError as error:
        answer = str(error)
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        content, deflection, seconds = pickle.load(sys.stdin.buffer)
        # This watchdog needs no GIL, and it ends the process even if the parent is gone.
        faulthandler.dump_traceback_later(seconds, exit=True)
        answer = cascadio.load(
            content, tol_linear=deflection, merge_primitives=False, use_parallel=False
        )
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
