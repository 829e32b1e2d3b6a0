"""Writes a copy of a model in which some parts are mended, with all else kept as `fix` keeps it."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from meshclash.files.provenance import LoadedSource
from meshclash.fixing.conversion import Model
from meshclash.fixing.mender import Sizes
from meshclash.fixing.outputs import Destination
from meshclash.repairs.repair import describe
from meshclash.scene.part import Part
from meshclash.validation.config.policy import Policy


def write_fixed_copy(
    model: Path, fixed: Iterable[Part], path: Path, policy: Policy, inputs: Iterable[Path]
) -> str:
    """Write the copy, never over one of `inputs`. Return what was done and what was not kept."""
    sources = [part.source for part in fixed if part.source]
    whole_parts = (source.key.part for source in sources if isinstance(source, LoadedSource))
    names = {*(source.name for source in sources), *whole_parts}
    original = Model(str(model), None, policy, Sizes(), parts=names)
    converted = original.convert(path)
    destination = Destination(path.parent, owns_folder=False)
    destination.protect([model, *original.dependencies, *inputs])
    destination.write(converted.path, converted.output.content, converted.output.companions)
    changes = sum(map(Counter, converted.changes.values()), Counter[str]())
    lost = [f"not kept: {', '.join(converted.lost)}"] if converted.lost else []
    account = "; ".join([describe(changes) or "nothing was mended", *lost, *converted.notes])
    return f"Saved {converted.path.name}: {account}"
