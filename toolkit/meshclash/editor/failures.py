"""Checks and messages that let the editor report a faulty plugin and keep running."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, get_args

from meshclash.editor.controls import Control
from meshclash.editor.view.drawing import Drawing
from meshclash.errors import MeshclashError

# A plugin may even call sys.exit(), and that must not cost the user their work.
PLUGIN_ERRORS = (Exception, SystemExit)


def explain(error: BaseException) -> str:
    if isinstance(error, MeshclashError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def valid_plugins(
    items: Iterable[Any], protocol: type, report: Callable[[str], None]
) -> Iterator[Any]:
    """Yield the tools or overlays that have every member of `protocol`, and report the others."""
    wanted = [name for name in vars(protocol) if not name.startswith("_")]
    for item in items:
        culprit = f"The {protocol.__name__.lower()} {item.name!r} was left out"
        if missing := [name for name in wanted if not hasattr(item, name)]:
            base = f"meshclash.editor.{protocol.__name__}"
            report(f"{culprit}: it has no {missing[0]!r}. Derive it from {base}")
        elif not isinstance(item.controls, list | tuple) or not all(
            isinstance(control, Control) for control in item.controls
        ):
            report(f"{culprit}: its controls must be a list of Switch, Slider, Choice and Button")
        else:
            yield item


def checked_drawings(drawings: Iterable[Drawing]) -> list[Drawing]:
    """Return the result of a plugin's `draw` as a list. Raise if an item is not a drawing."""
    listed = list(drawings)
    for drawing in listed:
        if not isinstance(drawing, Drawing):
            kinds = ", ".join(kind.__name__ for kind in get_args(Drawing))
            raise TypeError(f"draw must give only {kinds}, not {type(drawing).__name__}")
    return listed
