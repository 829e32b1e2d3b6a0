"""Splitting a scene that was loaded without `split`, for the rules that need bodies."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from meshclash.errors import LoadError
from meshclash.files.limits import Limits
from meshclash.files.options import LoadOptions
from meshclash.files.provenance import LoadedSource
from meshclash.files.reading import read_model
from meshclash.plugins import discovery
from meshclash.scene.names import unused_names
from meshclash.scene.note import Note
from meshclash.scene.part import BODY_OF, Part
from meshclash.scene.scene import Scene

_BodiesByPart = dict[str, list[tuple[Part, LoadedSource]]]


def split_into_bodies(scene: Scene, limits: Limits, root: Path | None) -> Scene:
    """Return the scene with each unedited part replaced by its bodies, at the part's pose.

    The models are read again. If that fails, their parts stay whole, and the result has a note.
    """
    models: dict[tuple[Path, LoadOptions], _BodiesByPart] = {}
    notes: list[Note] = []
    bodies: dict[str, list[Part]] = {}
    for part in scene:
        source = part.source
        if not isinstance(source, LoadedSource) or source.model.options.split:
            continue
        if (model := (source.path, source.model.options)) not in models:
            try:
                models[model] = _read_bodies(*model, limits, root)
            except LoadError as error:
                models[model] = {}
                reason = f"its parts were not split, as reading it again failed: {error.reason}"
                notes.append(Note(str(source.path), reason))
        if part.mesh is source.original.mesh:
            bodies[part.name] = [
                _placed(body, origin, part)
                for body, origin in models[model].get(source.key.part, ())
            ]
    wanted = [body.name for own in bodies.values() for body in own]
    names = iter(unused_names(wanted, [part.name for part in scene]))
    split = scene.with_parts(
        each
        for part in scene
        for each in [replace(body, name=next(names)) for body in bodies.get(part.name, ())]
        or [part]
    )
    split.notes += tuple(notes)
    return split


def _read_bodies(
    path: Path, options: LoadOptions, limits: Limits, root: Path | None
) -> _BodiesByPart:
    options = replace(options, split=True)
    bodies: _BodiesByPart = defaultdict(list)
    readers = discovery.readers()
    for part in read_model(path, readers=readers, limits=limits, root=root, options=options).scene:
        if isinstance(part.source, LoadedSource) and part.source.key.body is not None:
            bodies[part.source.key.part].append((part, part.source))
    return bodies


def _placed(body: Part, source: LoadedSource, whole: Part) -> Part:
    pose = whole.pose if source.offset is None else whole.pose @ source.offset
    return replace(body, pose=pose, metadata={**body.metadata, BODY_OF: whole.name})
