"""Finds, shows and cures overhangs in parts that are to be printed with z up."""

from meshclash.plugins import Plugin
from meshclash_overhang.overlay import Overhangs
from meshclash_overhang.rule import SteepOverhang
from meshclash_overhang.tool import LayFlat

plugin = Plugin(rules=[SteepOverhang()], overlays=[Overhangs()], tools=[LayFlat()])
