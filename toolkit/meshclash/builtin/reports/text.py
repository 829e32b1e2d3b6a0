"""The report for a terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence

from meshclash.builtin.reports._clash_text import list_clashes
from meshclash.builtin.reports._motion_text import list_motion
from meshclash.builtin.reports._wording import caveats, describe_options, location, subject
from meshclash.plugins import (
    CheckResult,
    ClashResult,
    FileResult,
    Finding,
    MotionResult,
    Page,
    ReportContext,
    pluralize,
)

_STYLES = {
    "error": "bold red",
    "warning": "bold yellow",
    "note": "bold cyan",
    "passed": "green",
    "failed": "bold red",
    "unreadable": "bold magenta",
}
_MAX_CLEAN_FILES = 20
_MAX_PARTS = 10


class TextReport:
    name = "text"
    summary = "For a terminal: what is wrong, where, and what to do."
    extension = ".txt"
    commands = ("check", "collide", "motion")

    def render(self, context: ReportContext) -> str:
        page = Page(context.color, context.width)
        if isinstance(context.result, ClashResult):
            list_clashes(page, context.result, touching=context.touching, verbose=context.verbose)
        elif isinstance(context.result, MotionResult):
            list_motion(page, context.result)
        else:
            _check(page, context.result, context.verbose)
        return str(page)


def _check(page: Page, result: CheckResult, verbose: bool) -> None:
    # With findings in many files, each remedy is given once, at the end.
    many_files = sum(bool(file.findings) for file in result.files) > 1
    for file in result.files:
        if file.findings or file.error or file.resolved:
            page.gap()
            _heading(page, file)
            _details(page, file, remedies=not many_files, verbose=verbose)
            page.gap()
        elif verbose or len(result.files) <= _MAX_CLEAN_FILES:
            _heading(page, file)
    page.gap()
    if many_files:
        _remedy_summary(page, result)
        page.gap()
    _footnotes(page, result)
    page.gap()
    page.line((result.summary, "bold green" if result.passed else "bold red"))


def _heading(page: Page, file: FileResult) -> None:
    sizes = [pluralize(file.parts, "part")] if file.parts and file.parts > 1 else []
    sizes += [pluralize(file.faces, "face")] if file.faces is not None else []
    status = (file.status, _STYLES[file.status])
    page.line((file.path, "bold"), "  ", status, (f"  {', '.join(sizes)}", "dim"), hang=4)


def _details(page: Page, file: FileResult, *, remedies: bool, verbose: bool) -> None:
    if file.error:
        page.line(file.error, indent=2)
    for (severity, rule), findings in _by_rule(file.findings).items():
        page.line((f"{severity:9}", _STYLES[severity]), (rule, "bold"), indent=2)
        shown = findings if verbose or len(findings) <= _MAX_PARTS + 1 else findings[:_MAX_PARTS]
        for finding in shown:
            named = finding.part is not None and file.parts != 1
            about = (f"{subject(finding)}: " if named else "", "cyan")
            page.line(about, finding.message, (location(finding, file), "dim"), indent=11, hang=2)
        if hidden := len(findings) - len(shown):
            page.line((f"and {hidden:,} more; --verbose lists them", "dim"), indent=11)
        for remedy in _remedies(findings) if remedies else ():
            page.line(("Fix: ", "green"), remedy, indent=11, hang=5)
    for resolved in file.resolved:
        about = (
            f" in {resolved.part}" if resolved.part is not None and file.parts != 1 else "",
            "cyan",
        )
        label = "improved " if resolved.now else "resolved "
        change = f": {resolved.now:,}, down from {resolved.was:,}" if resolved.now else ""
        page.line((label, "bold green"), (resolved.rule, "bold"), about, change, indent=2, hang=9)


def _remedy_summary(page: Page, result: CheckResult) -> None:
    files = Counter(key for file in result.files for key in _by_rule(file.findings))
    groups = _by_rule(result.findings)
    page.line(("What to do", "bold"))
    for key in sorted(files, key=lambda key: (list(_STYLES).index(key[0]), -files[key], key[1])):
        severity, rule = key
        spread = (f"  in {pluralize(files[key], 'file')}", "dim")
        page.line((f"{severity:9}", _STYLES[severity]), (rule, "bold"), spread, indent=2)
        for remedy in _remedies(groups[key]):
            page.line(remedy, indent=11)


def _footnotes(page: Page, result: CheckResult) -> None:
    for caveat in caveats(result):
        page.line((caveat, "dim"), hang=2)
    if accepted := sum(len(file.accepted) for file in result.files):
        page.line((f"The baseline accepts {pluralize(accepted, 'finding')}.", "dim"))
    if moved := sum(file.moved_from is not None for file in result.files):
        files = pluralize(moved, "file")
        page.line((f"{files} moved or renamed. --update-baseline records the new names.", "dim"))
    if any(file.resolved for file in result.files):
        page.line(("--update-baseline locks in what was resolved.", "dim"))
    if result.options:
        page.line((f"Options: {describe_options(result)}.", "dim"), hang=2)
    for error in result.errors:
        page.line(("error: ", _STYLES["error"]), error, hang=2)


def _by_rule(findings: Sequence[Finding]) -> Mapping[tuple[str, str], list[Finding]]:
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.severity, finding.rule), []).append(finding)
    return groups


def _remedies(findings: Sequence[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.remedy for finding in findings if finding.remedy))
