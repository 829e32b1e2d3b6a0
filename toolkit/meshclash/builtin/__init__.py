"""The rules, overlays, tools and reports that ship with meshclash, as an ordinary plugin."""

from meshclash.builtin.overlays import OVERLAYS
from meshclash.builtin.reports import REPORTS
from meshclash.builtin.rules import RULES
from meshclash.builtin.tools import TOOLS
from meshclash.plugins import Plugin

plugin = Plugin(rules=RULES, overlays=OVERLAYS, tools=TOOLS, reports=REPORTS)
