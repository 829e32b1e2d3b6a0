"""What a plugin implements and returns, and how plugins are found.

Each name loads its module on first use, so that listing the rules costs no Numba import.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from meshclash.files.context import ReadContext, Reader
    from meshclash.files.units import format_length, unit_factor
    from meshclash.mesh.surface import Surface
    from meshclash.plugins.context import RuleContext
    from meshclash.plugins.finding import Finding, Severity
    from meshclash.plugins.option import Option
    from meshclash.plugins.plugin import Plugin
    from meshclash.plugins.rule import Rule, Scope, Skipped

_HOMES = {
    "Finding": "plugins.finding",
    "Option": "plugins.option",
    "Plugin": "plugins.plugin",
    "ReadContext": "files.context",
    "Reader": "files.context",
    "Rule": "plugins.rule",
    "RuleContext": "plugins.context",
    "Scope": "plugins.rule",
    "Severity": "plugins.finding",
    "Skipped": "plugins.rule",
    "Surface": "mesh.surface",
    "format_length": "files.units",
    "unit_factor": "files.units",
}

__all__ = [
    "Finding",
    "Option",
    "Plugin",
    "ReadContext",
    "Reader",
    "Rule",
    "RuleContext",
    "Scope",
    "Severity",
    "Skipped",
    "Surface",
    "format_length",
    "unit_factor",
]

if not _TYPE_CHECKING:  # a type checker should flag a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'meshclash.plugins' has no attribute {name!r}")
        globals()[name] = getattr(_import_module(f"meshclash.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
