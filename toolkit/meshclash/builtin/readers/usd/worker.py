"""The entry point of the child process. The user's process imports it, but never OpenUSD."""

from collections.abc import Generator
from pathlib import Path

from meshclash import Limits
from meshclash.builtin.readers.usd.records import Opened, Polygons, Stage
from meshclash.plugins import LoadOptions, ReadContext


def read(
    path: Path, limits: Limits, root: Path | None, options: LoadOptions, time: float | None = None
) -> Generator[Opened | Polygons | None, None, Stage]:
    """Evaluate a stage at a time code, by default its start. Yielding `None` shows progress."""
    from pxr import Tf

    from meshclash.builtin.readers.usd.stage.composition import read_stage
    from meshclash.builtin.readers.usd.stage.layers import describe

    try:
        return (yield from read_stage(ReadContext(path, limits, root, options=options), time))
    except Tf.ErrorException as error:
        raise ValueError(describe(error)) from None
