"""One self-contained page: a table to sort and filter, with a picture of each finding or clash."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from importlib import resources
from itertools import chain
from typing import TYPE_CHECKING

import meshclash
from meshclash.builtin.reports._clash_groups import group_clashes
from meshclash.builtin.reports.html.tables import clash_table, finding_table
from meshclash.plugins import ClashResult, Finding, ReportContext, escape_controls

if TYPE_CHECKING:
    from meshclash import Clash, Scene

MAX_PICTURES = 200
"""The limit on pictures for one file's findings, or for one run's clashes, worst first."""


class HtmlReport:
    name = "html"
    summary = "For a browser: one page to sort and filter, with pictures."
    extension = ".html"
    commands = ("check", "collide")

    def illustrate(self, scene: Scene, findings: Sequence[Finding]) -> Sequence[str]:
        from meshclash.builtin.reports.html.pictures import SceneRenderer

        renderer = SceneRenderer(scene)
        return [renderer.finding(finding) for finding in findings[:MAX_PICTURES]]

    def render(self, context: ReportContext) -> str:
        import jinja2

        result = context.result
        if isinstance(result, ClashResult):
            groups = list(chain(*group_clashes(result, verbose=context.verbose)))
            pictures = _clash_pictures(result.scene, [worst for worst, *_ in groups])
            table = clash_table(result, groups, pictures)
        else:
            table = finding_table(result, context.rules)
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        environment.filters["escape_controls"] = escape_controls
        script = _asset("page.js")
        page = environment.from_string(_asset("page.html")).render(
            table=table,
            version=meshclash.__version__,
            max_pictures=MAX_PICTURES,
            style=_asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        # ASCII with character references is valid UTF-8, whatever stdout's encoding is.
        return page.encode("ascii", "xmlcharrefreplace").decode()


def _clash_pictures(scene: Scene, clashes: Sequence[Clash]) -> list[str]:
    from meshclash.builtin.reports.html.pictures import SceneRenderer

    renderer = SceneRenderer(scene)
    return [
        renderer.clash(clash) if index < MAX_PICTURES and not clash.passes else ""
        for index, clash in enumerate(clashes)
    ]


def _asset(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text("utf-8")
