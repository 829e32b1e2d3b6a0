"""The attributes that each kind of plugin item must have, checked when the plugin is loaded.

The required attributes never change, because a new one would reject every existing plugin. A new
attribute of any kind of item is optional, and is added in three steps:

1. List it here with `_optional`, so that its value is checked if an item has it.
2. Give it a default on the protocol under `if not TYPE_CHECKING`. A type checker would otherwise
   demand it of every class that does not derive from the protocol, even though it has a default.
3. Read it through one function beside the protocol, such as `is_enabled_by_default`, which
   supplies the default for an item that lacks it.
"""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from meshclash.finding import SEVERITIES
from meshclash.plugins.option import Option
from meshclash.plugins.rule_info import SCOPES

Kind = Literal["rules", "overlays", "tools", "readers", "reports"]


class _Attribute(NamedTuple):
    expected: str
    """The valid values, in words that follow "must be" in an error message."""
    is_valid: Callable[[Any], object]
    required: bool = True


def _optional(attribute: _Attribute) -> _Attribute:
    return attribute._replace(required=False)


def _list_of(kind: type, description: str) -> _Attribute:
    return _Attribute(
        f"a list of {description}",
        lambda items: isinstance(items, list | tuple) and all(isinstance(i, kind) for i in items),
    )


def _one_of(choices: tuple[str, ...]) -> _Attribute:
    return _Attribute(f"one of {', '.join(choices)}", lambda value: value in choices)


_TEXT = _Attribute("text", lambda value: isinstance(value, str) and value)
_TEXT_OR_EMPTY = _Attribute("text", lambda value: isinstance(value, str))
_FLAG = _Attribute("True or False", lambda value: isinstance(value, bool))
_CONTROLS = _list_of(object, "controls")
_METHOD = _Attribute("a method", callable)
_CONTRACTS: dict[Kind, dict[str, _Attribute]] = {
    "rules": {
        "name": _Attribute(
            "lower-case words joined by hyphens",
            lambda name: isinstance(name, str) and re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name),
        ),
        "version": _Attribute("a whole number", lambda version: type(version) is int),
        "severity": _one_of(SEVERITIES),
        "scope": _one_of(SCOPES),
        "summary": _TEXT,
        "help": _TEXT,
        "remedy": _TEXT,
        "options": _list_of(Option, "Option"),
        "check": _METHOD,
        "enabled_by_default": _optional(_FLAG),
        "splits": _optional(_FLAG),
    },
    "overlays": {
        "name": _TEXT,
        "help": _TEXT_OR_EMPTY,
        "shown": _FLAG,
        "follows_camera": _FLAG,
        "controls": _CONTROLS,
        "draw": _METHOD,
    },
    "tools": {
        "name": _TEXT,
        "help": _TEXT_OR_EMPTY,
        "key": _TEXT_OR_EMPTY,
        "instant": _FLAG,
        "controls": _CONTROLS,
        "handle": _METHOD,
        "draw": _METHOD,
    },
    "readers": {
        "name": _TEXT,
        "extensions": _list_of(str, "file extensions"),
        "read": _METHOD,
    },
    "reports": {
        "name": _TEXT,
        "summary": _TEXT,
        "extension": _TEXT_OR_EMPTY,
        "commands": _list_of(str, "command names"),
        "render": _METHOD,
    },
}
KINDS = tuple(_CONTRACTS)


def find_violation(kind: Kind, item: object) -> str | None:
    """Return a message that names the item's first missing or invalid attribute, or `None`."""
    if isinstance(item, type):
        return f"{kind} holds the class {item.__name__}, where an instance of it belongs"
    label = f"{kind.removesuffix('s')} {getattr(item, 'name', type(item).__name__)!r}"
    for name, attribute in _CONTRACTS[kind].items():
        if not hasattr(item, name):
            if attribute.required:
                return f"{label} has no attribute {name!r}"
        elif not attribute.is_valid(value := getattr(item, name)):
            return f"{label}: {name!r} must be {attribute.expected}, not {value!r}"
    return None
