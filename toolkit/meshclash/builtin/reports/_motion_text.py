"""The text report of `motion`."""

from meshclash.builtin.reports import _motion_words as words
from meshclash.builtin.reports._clash_text import list_notes
from meshclash.builtin.reports._wording import describe_options
from meshclash.plugins import MotionResult, Page

_MAX_CLASHES = 50


def list_motion(page: Page, result: MotionResult) -> None:
    page.line((", ".join(result.paths), "bold"), (f"  {words.extent(result)}", "dim"), hang=2)
    list_notes(page, result)
    page.gap()
    if result.clashes:
        _clashes(page, result)
    page.gap()
    for line in words.limits(result):
        page.line(("note: ", "bold yellow"), line, hang=2)
    if least := words.least_clearance(result):
        page.line(f"{least}.", hang=2)
    for line in words.unchecked(result) if result.passed else ():
        page.line((line, "dim"), hang=2)
    page.line((f"Options: {describe_options(result)}.", "dim"), hang=2)
    page.line((f"{words.headline(result)}.", "bold green" if result.passed else "bold red"), hang=2)


def _clashes(page: Page, result: MotionResult) -> None:
    shown = result.clashes[:_MAX_CLASHES]
    rows = [[(title, "dim") for title in ("kind", "when", "parts")]]
    for clash in shown:
        kind = clash.kind, "bold yellow" if clash.kind in ("near", "touching") else "bold red"
        what = f"{clash.a} and {clash.b}, {words.where(clash, result)}"
        what += f". {clash.caveat}" if clash.caveat else ""
        rows.append([kind, (words.when(clash, result), "bold"), (what, "")])
    page.table(rows, indent=2)
    if more := len(result.clashes) - len(shown):
        page.line((f"and {more:,} more, which the JSON report lists", "dim"), indent=2)
    chief = words.chief_fault(result)
    if flags := result.motion.flags(chief.seen_at):
        page.line((f"view shows {chief.a} and {chief.b} with ", "dim"), flags, indent=2, hang=2)
    page.line(("Fix: ", "green"), words.remedy(shown), indent=2, hang=5)
