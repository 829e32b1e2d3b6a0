"""The tool `duplicate`."""

import itertools
import re
from dataclasses import replace

from meshclash.editor import Add, Command, Select, SetStatus, Tool, ToolContext
from meshclash.plugins import pluralize


class Duplicate(Tool):
    name = "duplicate"
    key = "ctrl+d"
    help = "Copy the selected parts in place. The copies share their meshes."
    instant = True

    def handle(self, context: ToolContext) -> list[Command]:
        if not context.selected:
            return [SetStatus("Select the parts to duplicate first")]
        taken = {part.name for part in context.scene}
        copies = []
        for part in context.selected:
            copies.append(replace(part, name=_free_name(part.name, taken), visible=True))
            taken.add(copies[-1].name)
        done = f"Duplicated {pluralize(len(copies), 'part')} in place; now move what is selected"
        return [Add(copies), Select([copy.name for copy in copies]), SetStatus(done)]


def _free_name(name: str, taken: set[str]) -> str:
    stem = re.sub(r"_copy\d*$", "", name) + "_copy"
    names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)
