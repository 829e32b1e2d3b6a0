"""`meshclash plugins`."""

import json
from typing import Any

import typer

from meshclash.cli.console import ExitCode, emit, print_error, wants_color
from meshclash.cli.reporting import PlainFormat, PlainFormatOption, terminal_width
from meshclash.files.reading import supported_extensions
from meshclash.plugins import discovery
from meshclash.plugins.page import Page


def plugins(format: PlainFormatOption = PlainFormat.text) -> None:
    """List the installed plugins and what each adds. Exits with 2 if one failed to load."""
    failures = discovery.failures()
    emit(_json() if format is PlainFormat.json else _text())
    for failure in failures:
        print_error(failure)
    raise typer.Exit(ExitCode.ERROR if failures else ExitCode.PASSED)


def _json() -> str:
    listed = [
        {
            "name": provider.name,
            "package": provider.package,
            "version": provider.version,
            **{kind: list(items) for kind, items in provider.items.items()},
        }
        for provider in discovery.providers()
    ]
    failures = [vars(failure) for failure in discovery.failures()]
    return json.dumps({"version": 1, "plugins": listed, "failures": failures}, indent=2)


def _text() -> str:
    page = Page(wants_color(), terminal_width())
    for provider in discovery.providers():
        page.line((provider.name, "bold"), (f"  {provider.package} {provider.version}", "dim"))
        for kind, items in provider.items.items():
            if items:
                page.line((kind, "cyan"), indent=2)
                page.table([[name, _description(item)] for name, item in items.items()], indent=4)
        page.gap()
    extensions = supported_extensions(discovery.readers())
    page.line(("Reads ", "bold"), " ".join(extensions), hang=6)
    return str(page)


def _description(item: Any) -> str:
    """Return a rule's or report's summary, a tool's or overlay's help, or a reader's extensions."""
    words = getattr(item, "summary", "") or getattr(item, "help", "")
    return str(words or " ".join(getattr(item, "extensions", ())))
