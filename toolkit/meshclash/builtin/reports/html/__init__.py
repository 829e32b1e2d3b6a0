"""One self-contained page: a table to sort and filter, with a picture of each finding or clash."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from meshclash.builtin.reports.html.findings import findings_page
from meshclash.builtin.reports.html.table import MAX_PICTURES
from meshclash.plugins import ClashResult, Finding, MotionResult, ReportContext

if TYPE_CHECKING:
    from meshclash import Scene


class HtmlReport:
    """The modules that draw are imported late, so that listing the reports loads no kernels."""

    name = "html"
    summary = "For a browser: one page to sort and filter, with pictures."
    extension = ".html"
    commands = ("check", "collide", "motion")

    def illustrate(self, scene: Scene, findings: Sequence[Finding]) -> Sequence[str]:
        from meshclash.builtin.reports.html.pictures import SceneRenderer

        renderer = SceneRenderer(scene)
        return [renderer.finding(finding) for finding in findings[:MAX_PICTURES]]

    def render(self, context: ReportContext) -> str:
        if isinstance(context.result, MotionResult):
            from meshclash.builtin.reports.html.motion import motion_page

            return motion_page(context.result)
        if not isinstance(context.result, ClashResult):
            return findings_page(context.result, context.rules)
        from meshclash.builtin.reports.html.clashes import clashes_page

        return clashes_page(context.result, verbose=context.verbose)
