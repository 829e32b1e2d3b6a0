"""A plugin whose items have only the attributes of version 1.0, and derive from no protocol.

mypy checks this file and `test_discovery.py` loads it, so both fail if a protocol gains a required
attribute. Never add an attribute here.
"""

from collections.abc import Iterable, Sequence

from meshclash import Scene, plugins
from meshclash.editor import Command, Control, Drawing


class ReleasedRule:
    name = summary = help = remedy = "released"
    version = 1
    severity: plugins.Severity = "note"
    scope: plugins.Scope = "mesh"
    options = ()

    def check(self, context: plugins.RuleContext) -> Iterable[plugins.Finding]:
        return ()


class ReleasedOverlay:
    name = help = "released"
    shown = follows_camera = False
    controls: Sequence[Control] = ()

    def draw(self, context: plugins.OverlayContext) -> Iterable[Drawing]:
        return ()


class ReleasedTool:
    name = help = "released"
    key = ""
    instant = False
    controls: Sequence[Control] = ()

    def handle(self, context: plugins.ToolContext) -> Iterable[Command]:
        return ()

    def draw(self, context: plugins.ToolContext) -> Iterable[Drawing]:
        return ()


class ReleasedReader:
    name = "released"
    extensions = (".released",)

    def read(self, context: plugins.ReadContext) -> Scene:
        return Scene()


class ReleasedReport:
    name = summary = "released"
    extension = ""
    commands = ("check",)

    def render(self, context: plugins.ReportContext) -> str:
        return ""


plugin = plugins.Plugin(
    rules=[ReleasedRule()],
    overlays=[ReleasedOverlay()],
    tools=[ReleasedTool()],
    readers=[ReleasedReader()],
    reports=[ReleasedReport()],
)
