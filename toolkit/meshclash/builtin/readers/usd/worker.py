"""The entry points of the child process. The user's process imports them, but never OpenUSD."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from meshclash import Limits
from meshclash.builtin.readers.usd.records import Opened, Points, Polygons, Stage, Timeline
from meshclash.plugins import LoadOptions, ReadContext

if TYPE_CHECKING:
    from meshclash.builtin.readers.usd.stage.composition import Composed

SECONDS = 120.0  # for each layer, for composing, and for each mesh; it is only there to end a hang

# The stage that was played last stays open, by its token, since its next frame is likely to follow.
_LATEST: dict[str, "Composed"] = {}


class Request(NamedTuple):
    """What the child needs of a context. `token` is the same for all frames of one loaded stage."""

    path: Path
    limits: Limits
    root: Path | None
    options: LoadOptions
    token: str

    @classmethod
    def of(cls, context: ReadContext, token: str = "") -> Self:
        root = context.root and context.root.absolute()  # the child may have another current folder
        return cls(context.path.absolute(), context.limits, root, context.options, token)

    def context(self) -> ReadContext:
        return ReadContext(self.path, self.limits, self.root, options=self.options)


def read(request: Request) -> Generator[Opened | Points | Polygons | None, None, Stage]:
    """Evaluate a stage at its start. Yielding `None` shows progress."""
    from meshclash.builtin.readers.usd.stage.composition import compose, read_stage

    with _plain_errors():
        composed = yield from compose(context := request.context())
        stage = yield from read_stage(context, composed, None, {})
        yield composed.layers.looked_for()
        return stage


def timeline(request: Request) -> Generator[Opened, None, Timeline | None]:
    from meshclash.builtin.readers.usd.stage.timeline import read_timeline

    with _plain_errors():
        return read_timeline((yield from _kept_open(request)).stage)


def frame(
    request: Request, code: float, known: Mapping[str, int]
) -> Generator[Opened | Points | Polygons | None, None, Stage]:
    """Evaluate a stage at a time code. The parent has the `known` meshes, of so many points."""
    from meshclash.builtin.readers.usd.stage.composition import read_stage

    with _plain_errors():
        composed = yield from _kept_open(request)
        return (yield from read_stage(request.context(), composed, code, known))


def _kept_open(request: Request) -> Generator[Opened, None, "Composed"]:
    from meshclash.builtin.readers.usd.stage.composition import compose

    if request.token not in _LATEST:
        _LATEST.clear()
        _LATEST[request.token] = yield from compose(request.context())
    return _LATEST[request.token]


@contextmanager
def _plain_errors() -> Iterator[None]:
    from pxr import Tf

    from meshclash.builtin.readers.usd.stage.layers import describe

    try:
        yield
    except Tf.ErrorException as error:
        raise ValueError(describe(error)) from None
