"""The rules, overlays, tools, readers and reports of meshclash itself, as an ordinary plugin."""

from meshclash.builtin.overlays import OVERLAYS
from meshclash.builtin.readers import READERS
from meshclash.builtin.reports import REPORTS
from meshclash.builtin.rules import RULES
from meshclash.builtin.tools import TOOLS
from meshclash.plugins import Plugin

plugin = Plugin(rules=RULES, overlays=OVERLAYS, tools=TOOLS, readers=READERS, reports=REPORTS)
