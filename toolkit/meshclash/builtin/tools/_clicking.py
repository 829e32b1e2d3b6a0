"""What a click does to the selection, in every tool that selects."""

from meshclash.editor import Command, Pick, PointerEvent, Select, Toggle


def selection_by(click: PointerEvent, hit: Pick | None) -> list[Command]:
    if click.shift or click.ctrl:
        return [Toggle(hit.part)] if hit else []
    return [Select([hit.part] if hit else [])]
