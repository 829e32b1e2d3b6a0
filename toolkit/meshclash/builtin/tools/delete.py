"""The tool `delete`."""

from meshclash.editor import Command, Remove, SetStatus, Tool, ToolContext
from meshclash.plugins import pluralize


class Delete(Tool):
    name = "delete"
    key = "delete"
    help = "Remove the selected parts from the scene."
    instant = True

    def handle(self, context: ToolContext) -> list[Command]:
        if not (names := context.selection.parts):
            return [SetStatus("Select the parts to delete first")]
        return [Remove(names), SetStatus(f"Deleted {pluralize(len(names), 'part')}")]
