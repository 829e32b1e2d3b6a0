"""What a plugin implements and returns, and how plugins are found.

Each name loads its module on first use, so that listing the rules costs no Numba import.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from meshclash.exports import on_first_use as _on_first_use

if _TYPE_CHECKING:
    from meshclash.editor.overlay import Overlay, OverlayContext
    from meshclash.editor.tool import Tool, ToolContext
    from meshclash.files.context import ReadContext, Reader
    from meshclash.files.units import format_length, unit_factor
    from meshclash.finding import Finding, Severity
    from meshclash.mesh.surface import Surface
    from meshclash.plugins.context import RuleContext
    from meshclash.plugins.option import Option
    from meshclash.plugins.page import Page
    from meshclash.plugins.plugin import Plugin
    from meshclash.plugins.report import Illustrator, Report, ReportContext
    from meshclash.plugins.results import CheckResult, ClashResult, FileResult
    from meshclash.plugins.rule import Rule, Scope, Skipped
    from meshclash.plugins.text import coordinates, counted, inert

_HOMES = {
    "CheckResult": "plugins.results",
    "ClashResult": "plugins.results",
    "FileResult": "plugins.results",
    "Finding": "finding",
    "Illustrator": "plugins.report",
    "Option": "plugins.option",
    "Overlay": "editor.overlay",
    "OverlayContext": "editor.overlay",
    "Page": "plugins.page",
    "Plugin": "plugins.plugin",
    "ReadContext": "files.context",
    "Reader": "files.context",
    "Report": "plugins.report",
    "ReportContext": "plugins.report",
    "Rule": "plugins.rule",
    "RuleContext": "plugins.context",
    "Scope": "plugins.rule",
    "Severity": "finding",
    "Skipped": "plugins.rule",
    "Surface": "mesh.surface",
    "Tool": "editor.tool",
    "ToolContext": "editor.tool",
    "coordinates": "plugins.text",
    "counted": "plugins.text",
    "format_length": "files.units",
    "inert": "plugins.text",
    "unit_factor": "files.units",
}

__all__ = [
    "CheckResult",
    "ClashResult",
    "FileResult",
    "Finding",
    "Illustrator",
    "Option",
    "Overlay",
    "OverlayContext",
    "Page",
    "Plugin",
    "ReadContext",
    "Reader",
    "Report",
    "ReportContext",
    "Rule",
    "RuleContext",
    "Scope",
    "Severity",
    "Skipped",
    "Surface",
    "Tool",
    "ToolContext",
    "coordinates",
    "counted",
    "format_length",
    "inert",
    "unit_factor",
]

if not _TYPE_CHECKING:  # a type checker should flag a misspelt name
    __getattr__ = _on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted(__all__)
