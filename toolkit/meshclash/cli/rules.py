"""`meshclash rules`."""

import json
from typing import Annotated, Any

import typer

from meshclash.cli.console import ExitCode, emit, print_error, wants_color
from meshclash.cli.reporting import PlainFormat, PlainFormatOption, terminal_width
from meshclash.plugins import discovery
from meshclash.plugins.page import Page
from meshclash.plugins.rule import Rule
from meshclash.plugins.rule_info import options_of
from meshclash.validation.config.profiles import PROFILES
from meshclash.validation.spelling import unknown

_STYLES = {"error": "red", "warning": "yellow", "note": "cyan", "off": "dim"}
_PROSE_WIDTH = 100


def rules(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A rule to explain.")] = None,
    format: PlainFormatOption = PlainFormat.text,
) -> None:
    """List the rules and their severity in each profile, or explain one."""
    installed = discovery.rules()
    for failure in discovery.failures():
        print_error(failure)
    if name is not None and name not in installed:
        raise unknown("rule", name, installed)
    chosen = [
        _describe(installed[each]) for each in (sorted(installed) if name is None else [name])
    ]
    if format is PlainFormat.json:
        emit(json.dumps({"version": 1, "rules": chosen}, indent=2))
    else:
        emit(_listing(chosen) if name is None else _explanation(chosen[0]))
    raise typer.Exit(ExitCode.ERROR if discovery.failures() else ExitCode.PASSED)


def _describe(rule: Rule) -> dict[str, Any]:
    provider = discovery.installed().provider_of("rules", rule.name)
    settings = {
        name: each.rules({rule.name: rule}).get(rule.name) for name, each in PROFILES.items()
    }
    return {
        "name": rule.name,
        "plugin": provider and provider.name,
        "version": rule.version,
        "severity": rule.severity,
        "summary": rule.summary,
        "help": rule.help,
        "remedy": rule.remedy,
        "profiles": {
            name: "off" if each is None else each.severity or rule.severity
            for name, each in settings.items()
        },
        "options": [
            {
                "name": option.name,
                "default": option.default,
                "help": option.help,
                "profiles": {
                    name: each.options[option.name]
                    for name, each in settings.items()
                    if each and option.name in each.options
                },
            }
            for option in options_of(rule)
        ],
    }


def _listing(listed: list[dict[str, Any]]) -> str:
    page = Page(wants_color(), terminal_width())
    header = [(title, "dim") for title in ("rule", *PROFILES, "finds")]
    rows = [
        [
            (rule["name"], "bold"),
            *((level, _STYLES[level]) for level in rule["profiles"].values()),
            (rule["summary"], ""),
        ]
        for rule in listed
    ]
    page.table([header, *rows])
    page.gap()
    page.table([[(name, "bold"), profile.summary] for name, profile in PROFILES.items()])
    page.gap()
    page.line(("`meshclash rules NAME` explains a rule.", "dim"))
    return str(page)


def _explanation(rule: dict[str, Any]) -> str:
    page = Page(wants_color(), terminal_width() or _PROSE_WIDTH)
    page.line((rule["name"], "bold"), f": {rule['summary']}")
    for title, prose in (("Why it matters", rule["help"]), ("What to do", rule["remedy"])):
        page.gap()
        page.line((title, "bold"))
        for paragraph in prose.split("\n\n"):
            page.line(" ".join(paragraph.split()), indent=2)
            page.gap()
    page.line(("Profiles", "bold"))
    page.table(
        [[name, (value, _STYLES[value])] for name, value in rule["profiles"].items()], indent=2
    )
    if rule["options"]:
        page.gap()
        page.line(("Options", "bold"), (f", under [rules.{rule['name']}] in the config", "dim"))
    for option in rule["options"]:
        others = "".join(
            f"; {name}: {json.dumps(value)}" for name, value in option["profiles"].items()
        )
        setting = f"{option['name']} = {json.dumps(option['default'])}"
        page.line((setting, "cyan"), (others, "dim"), indent=2)
        page.line(option["help"], indent=4)
    return str(page)
