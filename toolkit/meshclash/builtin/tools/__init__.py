"""The built-in tools, one in each file."""

from meshclash.builtin.tools.box_select import BoxSelect
from meshclash.builtin.tools.delete import Delete
from meshclash.builtin.tools.duplicate import Duplicate
from meshclash.builtin.tools.measure import Measure
from meshclash.builtin.tools.move import MoveTool
from meshclash.builtin.tools.pick import PickTool
from meshclash.builtin.tools.rotate import RotateTool
from meshclash.builtin.tools.section import SectionTool

TOOLS = (
    PickTool(),
    BoxSelect(),
    MoveTool(),
    RotateTool(),
    Measure(),
    SectionTool(),
    Duplicate(),
    Delete(),
)
