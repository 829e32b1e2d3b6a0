"""What each kind of item in a plugin must have, checked when the plugin is found."""

import re
from collections.abc import Callable
from typing import Any, Literal

from meshclash.finding import SEVERITIES
from meshclash.plugins.option import Option
from meshclash.plugins.rule import SCOPES

Kind = Literal["rules", "overlays", "tools", "readers", "reports"]
_Demand = tuple[str, Callable[[Any], object]]


def _list_of(kind: type) -> Callable[[Any], bool]:
    return lambda items: isinstance(items, list | tuple) and all(isinstance(i, kind) for i in items)


def _one_of(choices: tuple[str, ...]) -> _Demand:
    return f"one of {', '.join(choices)}", lambda value: value in choices


_TEXT: _Demand = "text", lambda value: isinstance(value, str) and value
_ANY_TEXT: _Demand = "text", lambda value: isinstance(value, str)
_FLAG: _Demand = "True or False", lambda value: isinstance(value, bool)
_CONTROLS: _Demand = "a list of controls", _list_of(object)
_METHOD: _Demand = "a method", callable
_CONTRACTS: dict[Kind, dict[str, _Demand]] = {
    "rules": {
        "name": (
            "lower-case words joined by hyphens",
            lambda name: isinstance(name, str) and re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name),
        ),
        "version": ("a whole number", lambda version: type(version) is int),
        "severity": _one_of(SEVERITIES),
        "scope": _one_of(SCOPES),
        "summary": _TEXT,
        "help": _TEXT,
        "remedy": _TEXT,
        "options": ("a list of Option", _list_of(Option)),
        "check": _METHOD,
    },
    "overlays": {
        "name": _TEXT,
        "help": _ANY_TEXT,
        "shown": _FLAG,
        "follows_camera": _FLAG,
        "controls": _CONTROLS,
        "draw": _METHOD,
    },
    "tools": {
        "name": _TEXT,
        "help": _ANY_TEXT,
        "key": _ANY_TEXT,
        "instant": _FLAG,
        "controls": _CONTROLS,
        "handle": _METHOD,
        "draw": _METHOD,
    },
    "readers": {
        "name": _TEXT,
        "extensions": ("a list of file names' endings", _list_of(str)),
        "read": _METHOD,
    },
    "reports": {
        "name": _TEXT,
        "summary": _TEXT,
        "extension": _ANY_TEXT,
        "commands": ("a list of commands' names", _list_of(str)),
        "render": _METHOD,
    },
}
KINDS = tuple(_CONTRACTS)


def breach(kind: Kind, item: object) -> str | None:
    """What is wrong with an item, naming it and the attribute; `None` if nothing is."""
    if isinstance(item, type):
        return f"{kind} holds the class {item.__name__}, where an instance of it belongs"
    label = f"{kind.removesuffix('s')} {getattr(item, 'name', type(item).__name__)!r}"
    for attribute, (wanted, holds) in _CONTRACTS[kind].items():
        if not hasattr(item, attribute):
            return f"{label} has no attribute {attribute!r}"
        if not holds(value := getattr(item, attribute)):
            return f"{label}: {attribute!r} must be {wanted}, not {value!r}"
    return None
