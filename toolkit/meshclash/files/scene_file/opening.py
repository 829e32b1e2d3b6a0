"""Reading a scene file, and the models that it refers to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from meshclash.errors import NotFoundError
from meshclash.files.camera_view import CameraView
from meshclash.files.combining import Frame, common_frame, placement
from meshclash.files.context import ReadContext
from meshclash.files.options import LoadOptions, changed_options
from meshclash.files.provenance import LoadedSource, PartKey
from meshclash.files.scene_file.meshes import read_meshes
from meshclash.files.scene_file.schema import Document, Entry, validated
from meshclash.files.text import parse_json
from meshclash.kernel.arrays import Floats
from meshclash.mesh.mesh import Mesh
from meshclash.motion.joint import Joint, with_part_names
from meshclash.scene.animation.rig import Moment, Rig
from meshclash.scene.names import unused_names
from meshclash.scene.part import ALIAS, BODY_OF, Part
from meshclash.scene.scene import Scene
from meshclash.scene.units import in_units

_MAX_LISTED = 5  # names in a note


class _Model:
    """A model as it was read for some of the entries, with its parts by their keys."""

    def __init__(self, name: str, scene: Scene) -> None:
        self.name, self.scene = name, scene
        self.parts = {_key_of(part, scene): part for part in scene}
        self.wholes: dict[str, list[PartKey]] = defaultdict(list)
        for key in self.parts:
            self.wholes[key.part].append(key)
        self._aliases = {
            part.metadata[ALIAS]: key.part
            for key, part in self.parts.items()
            if ALIAS in part.metadata
        }

    def keys_for(self, entry: Entry) -> list[PartKey]:
        """Return the key of the entry's part, or those of the bodies that it was split into."""
        name = entry.name if entry.part is None else entry.part
        if entry.part is None and len(self.wholes) == 1:
            (name,) = self.wholes
        elif name not in self.wholes:
            name = self._aliases.get(name, name)
        if entry.body is None:
            return self.wholes.get(name, [])
        return [key] if (key := PartKey(name, entry.body)) in self.parts else []


def read(context: ReadContext) -> Scene:
    document = validated(parse_json(context.read()))
    context.limits.enforce("nodes", len(document.parts))
    if document.camera:
        context.camera = CameraView(**document.camera.model_dump())
    for note in document.notes:
        context.note(note.message, lossy=note.lossy)
    return _Opener(document, context).scene()


class _Opener:
    """Makes the scene that a document describes."""

    def __init__(self, document: Document, context: ReadContext) -> None:
        self._document, self._context = document, context
        self._meshes = read_meshes(document)
        self._models = _load_models(document, context)
        self._distinct = list(dict.fromkeys(model for model in self._models if model))
        self._frame = self._common_frame()
        self._first_units = next(filter(None, (m.scene.units for m in self._distinct)), None)
        self._used: dict[str, set[PartKey]] = defaultdict(set)  # by the model's name
        self._lost: set[str] = set()  # the entries whose parts a damaged model has lost
        # For each part that was made, its model and its name there, unless it is embedded.
        self._origins: list[tuple[_Model, str] | None] = []

    def scene(self) -> Scene:
        entries = self._document.parts
        parts = [self._parts(entry, model) for entry, model in zip(entries, self._models)]
        scene = Scene(_named(entries, parts), units=self._frame.units)
        scene.display_units, scene.up = self._frame.display_units, self._frame.up
        scene.georeference = self._frame.georeference
        scene.ignored = {frozenset(pair) for pair in self._ignored(scene)}
        self._add_joints(scene)
        members = self._context.path.absolute(), frozenset(part.name for part in scene)
        rigs = tuple(self._rigs(part.name for part in scene))
        scene._info = replace(scene._info, scene_files=(members,), rigs=rigs)
        for model in self._distinct:
            self._note_unused(model)
        return scene

    def _rigs(self, names: Iterable[str]) -> Iterator[Rig]:
        """Tie the scene's parts, named in order, to the clips of their models."""
        originals: dict[_Model, dict[str, str]] = defaultdict(dict)
        for name, origin in zip(names, self._origins):
            if origin:
                originals[origin[0]][name] = origin[1]
        for model, own in originals.items():
            for rig in model.scene._info.rigs:
                yield replace(rig, keys={n: rig.keys[o] for n, o in own.items() if o in rig.keys})

    def _common_frame(self) -> Frame:
        """Return the unit and the up axis: those that the document states, or else its models'."""
        document = self._document
        options = replace(document.options, units=document.units or document.options.units)
        implied = common_frame([model.scene._info for model in self._distinct], options)
        # Poses in a document without a unit may be in any.
        unposed = document.version > 1 and all(entry.pose is None for entry in document.parts)
        return Frame(
            implied.units if unposed else options.units,
            document.display_units or implied.display_units,
            document.up or implied.up,
            implied.georeference,
        )

    def _parts(self, entry: Entry, model: _Model | None) -> list[Part]:
        """Return the entry's part, or the bodies that the option `split` makes of it."""
        if model is None:
            if entry.missing_textures:
                self._context.missing_textures[entry.name] = tuple(entry.missing_textures)
            self._origins.append(None)
            return [Part(entry.name, self._mesh(entry), entry.pose, **_described(entry))]
        keys = model.keys_for(entry)
        if not keys:
            self._report_missing(entry, model)
        self._used[model.name].update(keys)
        parts = []
        for key in keys:
            part = model.parts[key]
            self._origins.append((model, part.name))
            if key.body == entry.body:
                pose = self._pose(entry, model, part, None)
                parts.append(replace(part, name=entry.name, pose=pose, **_described(entry)))
            else:
                offset = part.source.offset if isinstance(part.source, LoadedSource) else None
                part = replace(part, pose=self._pose(entry, model, part, offset))
                parts.append(_described_body(part, entry))
        return parts

    def _mesh(self, entry: Entry) -> Mesh:
        if entry.mesh is None or entry.mesh >= len(self._meshes):
            raise ValueError(f"the part {entry.name!r} uses mesh {entry.mesh}, which is not there")
        return self._meshes[entry.mesh]

    def _pose(self, entry: Entry, model: _Model, part: Part, offset: Floats | None) -> Floats:
        """Return the pose that the entry gives a part at `offset` in the entry's space."""
        if entry.pose is None and self._document.version > 1:
            matrix, messages = placement(model.scene._info, self._frame, self._document.options)
            pose = matrix @ part.pose
        else:
            pose = part.pose if entry.pose is None else np.array(entry.pose)
            pose = pose if entry.pose is None or offset is None else pose @ offset
            messages = list(self._mismatches(model, entry, pose, part.pose))
        for message in messages:
            self._context.note(f"{model.name}: {message}")
        return pose

    def _mismatches(self, model: _Model, entry: Entry, pose: Floats, own: Floats) -> Iterator[str]:
        """Describe why a part that keeps its `own` size and direction may not fit the others."""
        if not np.array_equal(pose[:3, :3], own[:3, :3]):
            return
        scene, (units, written, up, _) = model.scene, self._frame
        if scene.up and scene.up != up and up:
            yield f"its up axis is {scene.up.upper()}, but the scene's is {up.upper()}"
        if scene.units and entry.pose is None:
            if scene.units != (units := units or self._first_units):
                yield f"it is {in_units(scene.units)}, but was placed as if {in_units(units)}"
        elif self._document.version == 1 and not scene.units and units and written != units:
            yield (
                f"it states no unit, and is placed as if {in_units(units)}, beside a model "
                f"written {in_units(written)}; if that is wrong, open the models themselves with "
                "--assume-units"
            )

    def _report_missing(self, entry: Entry, model: _Model) -> None:
        wanted = PartKey(entry.name if entry.part is None else entry.part, entry.body)
        cause = f"its model {model.name!r} has no part named {_label(wanted)}"
        if not any(note.lossy for note in model.scene.notes):
            raise ValueError(cause)
        self._context.note(cause, lossy=True)
        self._lost.add(entry.name)

    def _ignored(self, scene: Scene) -> list[tuple[str, str]]:
        pairs = [pair for pair in self._document.ignored if self._lost.isdisjoint(pair)]
        try:
            for pair in pairs:
                for pattern in pair:
                    scene._matcher.require(pattern)
        except NotFoundError as error:
            raise ValueError(f"ignored: {error}") from None
        return pairs

    def _add_joints(self, scene: Scene) -> None:
        """Add the document's joints. A model's own do not apply, since its parts are posed anew."""
        joints = [Joint(**table.model_dump()) for table in self._document.joints]
        kept = {n: n for j in joints for n in (*j.moves, *j.mounted_on) if n not in self._lost}
        scene.add_joint(*(with_part_names(joint, kept) for joint in joints))
        for model in self._distinct:
            if model.scene.joints and not joints:
                self._context.note(f'{model.name}: its joints are left out, as "joints" lists none')

    def _note_unused(self, model: _Model) -> None:
        """Note the model's parts that the document does not mention, since they go unchecked.

        If the document lists what it leaves out, they are new in the model, and the note is lossy.
        """
        left_out = self._document.left_out
        known = self._used[model.name] | {
            PartKey(each.part, each.body) for each in left_out or () if each.model == model.name
        }
        unused = [k for k in model.parts if k not in known and PartKey(k.part) not in known]
        # A model that is read both whole and split has each of its parts under two keys.
        split = {key.part for key in known}
        unused = [key for key in unused if key.body is not None or key.part not in split]
        if not unused:
            return
        more = f" and {len(unused) - _MAX_LISTED:,} more" if len(unused) > _MAX_LISTED else ""
        listed = ", ".join(map(_label, unused[:_MAX_LISTED])) + more
        if left_out is None:
            self._context.note(f"{model.name}: the scene leaves out {listed}")
            return
        self._context.note(
            f"{model.name}: it has gained {listed} since the scene was saved, which went "
            'unchecked; list each under "parts" or "left_out", or save the scene afresh from its '
            "models",
            lossy=True,
        )
        _forget(model.scene, set(unused))


def _load_models(document: Document, context: ReadContext) -> list[_Model | None]:
    """Load each entry's model. If any are missing, the error lists them all."""
    anywhere = context.root is None  # the user opened this file by name, not as part of a folder
    missing = []
    for name in dict.fromkeys(entry.model for entry in document.parts if entry.model is not None):
        try:
            path = context.locate(name, anywhere=anywhere)
        except ValueError as error:
            raise ValueError(f"it refers to {name!r}, but {error}") from None
        if not path.exists():
            missing.append(repr(name))
    if missing:
        subject = "model {} is" if len(missing) == 1 else "models {} are"
        raise ValueError(f"its {subject.format(', '.join(missing))} missing")

    @cache
    def load(name: str, options: LoadOptions, moment: Moment | None) -> _Model:
        scene = context.load(name, anywhere=anywhere, options=options)
        if moment is None:
            return _Model(name, scene)
        if moment.clip not in scene.clips:
            raise ValueError(f"its model {name!r} has no clip named {moment.clip!r}")
        posed = scene.posed(clip=moment.clip, time=moment.time)
        for note in posed.notes:
            context.note(f"{name}: {note.message}", lossy=note.lossy)
        return _Model(name, posed.with_parts(part for part in posed if part.name in scene))

    @cache
    def merged(stored: LoadOptions, split: bool) -> LoadOptions:
        options = replace(stored, **changed_options(context.options))
        return replace(options, split=options.split or split)

    def model_of(entry: Entry) -> _Model | None:
        if entry.model is None:
            return None
        options = merged(entry.options or document.options, entry.body is not None)
        return load(entry.model, options, entry.moment and Moment(**dict(entry.moment)))

    return list(map(model_of, document.parts))


def _key_of(part: Part, model: Scene) -> PartKey:
    """Return a part's key. A reader may pass on another model's part, which has only its name."""
    source = part.source
    if isinstance(source, LoadedSource) and str(source.path) == model._info.path:
        return source.key
    return PartKey(part.name)


def _described(entry: Entry) -> dict[str, Any]:
    """Return the optional arguments of `Part` that an entry gives."""
    given = {name: getattr(entry, name) for name in ("visible", "path", "metadata")}
    return {name: value for name, value in given.items() if value is not None}


def _described_body(body: Part, entry: Entry) -> Part:
    """Apply an entry for a whole part to one of its bodies."""
    return replace(
        body,
        visible=body.visible if entry.visible is None else entry.visible,
        path=(*entry.path, body.path[-1]) if entry.path else body.path,
        metadata={**(entry.metadata or {}), **body.metadata, BODY_OF: entry.name},
    )


def _named(entries: list[Entry], parts: list[list[Part]]) -> Iterable[Part]:
    """Yield all the parts. The bodies that entries were split into get names that no entry has."""
    taken = {entry.name for entry in entries}
    if len(taken) < len(entries):
        repeated, _ = Counter(entry.name for entry in entries).most_common(1)[0]
        raise ValueError(f"the scene already has a part named {repeated!r}")
    every = [
        (part, part.metadata.get(BODY_OF) == entry.name)
        for entry, own in zip(entries, parts)
        for part in own
    ]
    taken |= {part.metadata[BODY_OF] for part, _ in every if BODY_OF in part.metadata}
    names = iter(unused_names([part.path[-1] for part, is_body in every if is_body], taken))
    return (replace(part, name=next(names)) if is_body else part for part, is_body in every)


def _forget(model: Scene, keys: Collection[PartKey]) -> None:
    """Take new parts out of the model's record, so that saving does not list them as left out."""
    for record in {p.source.model for p in model if isinstance(p.source, LoadedSource)}:
        record.keys = tuple(key for key in record.keys if key not in keys)


def _label(key: PartKey) -> str:
    return repr(key.part if key.body is None else f"{key.part}/{key.body}")
