"""Writing a scene file, in the lowest version that can hold the scene."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.files.camera_view import CameraView
from meshclash.files.combining import common_frame
from meshclash.files.options import DEFAULT_OPTIONS, LoadOptions, changed_options
from meshclash.files.paths import SCENE_EXTENSION, is_scene_file
from meshclash.files.provenance import LoadedSource, ModelRecord, PartKey
from meshclash.files.scene_file.meshes import mesh_tables
from meshclash.files.scene_file.schema import keys_of_version_2, validated
from meshclash.files.writing import write_output
from meshclash.motion.joint import Joint, with_part_names
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene


def save(scene: Scene, path: str | os.PathLike[str], *, camera: CameraView | None = None) -> None:
    """Write a scene file, atomically. Its name must end in `.meshclash.json`.

    A loaded part is stored as a relative path to its model. A mesh that was made or edited in
    code, or read from a stream, is stored in the file itself.
    """
    if not isinstance(scene, Scene):
        raise ArgumentError(f"scene must be a Scene, not {type(scene).__name__}")
    if not (isinstance(path, str | os.PathLike) and is_scene_file(path)):
        raise ArgumentError(f"the name of a scene file must end in {SCENE_EXTENSION}, not '{path}'")
    document = _Writer(scene, Path(os.path.realpath(path)).parent).document(camera)
    validated(document)  # never write what could not be opened again
    write_output(path, (_format_json(document) + "\n").encode(errors="backslashreplace"), scene)


class _Writer:
    """Describes a scene for a scene file in `folder`."""

    def __init__(self, scene: Scene, folder: Path) -> None:
        self._scene, self._missing_textures = scene, scene.missing_textures
        self._rigs = {name: rig for rig in scene._info.rigs for name in rig.keys}
        self._sources = {p.name: p.source for p in scene if p.source and not self._is_edited(p)}
        self._loaded = [each for each in self._sources.values() if isinstance(each, LoadedSource)]
        self._records = {source.model: source.path for source in self._loaded}
        paths = {source.path for source in self._sources.values()}
        self._relative = {path: _relative_path(path, folder) for path in paths}
        embedded = dict.fromkeys(part.mesh for part in scene if part.name not in self._sources)
        self._numbers = {mesh: number for number, mesh in enumerate(embedded)}
        self._has_bodies = any(source.key.body is not None for source in self._loaded)
        self._options = next(map(self._options_of, self._records), DEFAULT_OPTIONS)

    def document(self, camera: CameraView | None) -> dict[str, Any]:
        scene = self._scene
        implied = common_frame([record.info for record in self._records], self._options)
        display = scene.units and scene._info.display_units
        view = camera and {k: np.asarray(v, float).tolist() for k, v in asdict(camera).items()}
        patterns = [pair for pair in scene._ignored_patterns() if all(map(scene.select, pair))]
        names = [pair for pair in scene.ignored if len(pair) == 2 and all(n in scene for n in pair)]
        document = {
            "version": 1,
            "units": scene.units,
            "display_units": display if display != implied.display_units else None,
            "up": scene.up if scene.up != implied.up else None,
            "options": changed_options(self._options),
            "parts": [self._entry(part) for part in scene],
            "ignored": sorted(sorted(pair) for pair in (*names, *patterns)),
            "joints": [_joint_table(joint, scene) for joint in scene.all_joints.values()],
            "notes": self._notes(),
            "camera": view,
            **mesh_tables(self._numbers),
        }
        document = {key: value for key, value in document.items() if value or key == "parts"}
        if patterns or keys_of_version_2(document):
            document |= {"version": 2, "left_out": self._left_out()}
        return document

    def _is_edited(self, part: Part) -> bool:
        if not isinstance(part.source, LoadedSource):
            return False
        rig = self._rigs.get(part.name)
        return (rig.original(part.name) if rig else part.source.original).mesh is not part.mesh

    def _options_of(self, record: ModelRecord) -> LoadOptions:
        """Return the options that a model was read with. `split` counts only if it split a part."""
        return record.options if self._has_bodies else replace(record.options, split=False)

    def _entry(self, part: Part) -> dict[str, Any]:
        entry: dict[str, Any] = {"name": part.name}
        path: tuple[str, ...] = (part.name,)
        metadata: dict[str, str] = {}
        source = self._sources.get(part.name)
        if source is None:
            entry["mesh"] = self._numbers[part.mesh]
            if part.name in self._missing_textures:
                entry["missing_textures"] = list(self._missing_textures[part.name])
        elif isinstance(source, LoadedSource):
            entry |= self._reference(source.path, source.key)
            if (options := self._options_of(source.model)) != self._options:
                entry["options"] = changed_options(options)
            if part.name in self._rigs and (moment := self._rigs[part.name].shown.moment):
                entry["moment"] = moment._asdict()
            path, metadata = source.original.path, dict(source.original.metadata)
        else:
            entry |= self._reference(source.path, PartKey(source.name))
        if part.path != path:
            entry["path"] = list(part.path)
        if part.metadata != metadata:
            entry["metadata"] = dict(part.metadata)
        return entry | {"pose": part.pose.tolist(), "visible": bool(part.visible)}

    def _reference(self, model: Path, key: PartKey) -> dict[str, str]:
        body = {} if key.body is None else {"body": key.body}
        return {"model": self._relative[model], "part": key.part, **body}

    def _left_out(self) -> list[dict[str, str]]:
        """List the models' parts that the scene lacks, so that new ones can be told from them."""
        used = {(source.path, source.key) for source in self._loaded}
        known = ((path, key) for record, path in self._records.items() for key in record.keys)
        return [self._reference(*each) for each in dict.fromkeys(known) if each not in used]

    def _notes(self) -> list[dict[str, Any]]:
        """List the losses that reading the models would not report again.

        They matter only if a mesh is embedded, since it may have come from the damaged file.
        """
        again = tuple(note.message for record in self._records for note in record.info.notes)
        lossy = (note for note in self._scene.notes if note.lossy and self._numbers)
        return [
            {"message": n.message, "lossy": True} for n in lossy if not n.message.endswith(again)
        ]


def _joint_table(joint: Joint, scene: Scene) -> dict[str, Any]:
    """Describe a joint, without the parts that were removed and the keys that have defaults."""
    kept = {name: name for name in (*joint.moves, *joint.mounted_on) if name in scene}
    values, defaults = vars(with_part_names(joint, kept)), vars(Joint("unset", "fixed"))
    changed = {key: value for key, value in values.items() if value != defaults[key]}
    return {"name": joint.name, "kind": joint.kind} | changed


def _relative_path(path: Path, folder: Path) -> str:
    model = Path(os.path.realpath(path.parent), path.name)
    if model.drive != folder.drive:
        raise ArgumentError(f"a scene file must be on the same drive as its model {model}")
    return Path(os.path.relpath(model, folder)).as_posix()


def _format_json(value: object, indent: str = "") -> str:
    """Format indented JSON that keeps each row of a matrix on one line."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_format_json(k)}: {_format_json(v, inner)}" for k, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return (
            "[\n" + ",\n".join(inner + _format_json(item, inner) for item in value) + f"\n{indent}]"
        )
    return json.dumps(value, ensure_ascii=False)
