"""Scene files: the names and poses of parts from other files, as JSON that a person can edit."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pydantic

from meshclash.errors import ArgumentError, NotFoundError
from meshclash.files.camera_view import CameraView
from meshclash.files.context import ReadContext
from meshclash.files.paths import SCENE_EXTENSION, is_scene_file
from meshclash.files.text import parse_json
from meshclash.files.units import unit_symbol
from meshclash.files.writing import write_output
from meshclash.mesh.mesh import Mesh
from meshclash.scene.info import SceneInfo
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene

VERSION = 1

_Point = tuple[pydantic.FiniteFloat, pydantic.FiniteFloat, pydantic.FiniteFloat]
_Row = tuple[float, float, float, float]
_Index = Annotated[int, pydantic.Field(ge=0, lt=2**31)]


class _Table(pydantic.BaseModel, extra="forbid"):
    """A JSON object in which an unknown key is an error."""


class _Camera(_Table):
    eye: _Point
    target: _Point
    up: _Point = CameraView.up
    field_of_view: float = pydantic.Field(CameraView.field_of_view, gt=0, lt=180)

    @pydantic.model_validator(mode="after")
    def _has_a_view(self) -> Self:
        if self.eye == self.target or not any(self.up):
            raise ValueError("the eye must be away from the target, and up must be a direction")
        return self


class _Mesh(_Table):
    vertices: list[tuple[float, float, float]]
    faces: list[tuple[_Index, _Index, _Index]]


class _Part(_Table):
    name: str
    model: str | None = None
    part: str | None = None
    mesh: _Index | None = None
    pose: tuple[_Row, _Row, _Row, _Row] | None = None
    visible: bool = True

    @pydantic.model_validator(mode="after")
    def _has_a_shape(self) -> Self:
        if (self.model is None) == (self.mesh is None):
            raise ValueError("a part needs either a model or a mesh")
        return self


class _Document(_Table):
    version: int
    units: Annotated[str, pydantic.AfterValidator(unit_symbol)] | None = None
    parts: list[_Part]
    ignored: list[tuple[str, str]] = []
    camera: _Camera | None = None
    meshes: list[_Mesh] = []


def save(scene: Scene, path: str | os.PathLike[str], *, camera: CameraView | None = None) -> None:
    """Write a scene file, atomically. Its name must end in `.meshclash.json`.

    A loaded part is stored as a relative path to its model. A mesh that was made in code has its
    vertices and faces stored in the file itself.
    """
    if not isinstance(scene, Scene):
        raise ArgumentError(f"scene must be a Scene, not {type(scene).__name__}")
    if not (isinstance(path, str | os.PathLike) and is_scene_file(path)):
        raise ArgumentError(f"the name of a scene file must end in {SCENE_EXTENSION}, not '{path}'")
    embedded = dict.fromkeys(part.mesh for part in scene if part.source is None)
    numbers = {mesh: number for number, mesh in enumerate(embedded)}
    folder = Path(os.path.realpath(path)).parent
    info = scene._info.renamed({part.name: part.name for part in scene})  # forgets removed parts
    document = {
        "version": VERSION,
        "units": info.units,
        "parts": [_entry(part, folder, numbers) for part in scene],
        "ignored": sorted(sorted(pair) for pair in info.ignored if len(pair) == 2),
        "camera": camera and {k: np.asarray(v, float).tolist() for k, v in asdict(camera).items()},
        "meshes": [{"vertices": m.vertices.tolist(), "faces": m.faces.tolist()} for m in embedded],
    }
    _validated(document)  # never write what could not be opened again
    kept = {key: value for key, value in document.items() if value or key == "parts"}
    write_output(path, (_format_json(kept) + "\n").encode(errors="backslashreplace"), scene)


def read(context: ReadContext) -> Scene:
    document = _validated(parse_json(context.read()))
    context.limits.enforce("nodes", len(document.parts))
    meshes = [
        Mesh(np.reshape(each.vertices, (-1, 3)), np.array(each.faces, np.int32).reshape(-1, 3))
        for each in document.meshes
    ]
    names = dict.fromkeys(entry.model for entry in document.parts if entry.model is not None)
    models = _load_models(list(names), context)
    scene = Scene()
    for entry in document.parts:
        if entry.model is not None:
            part = _part_of(models[entry.model], entry)
        elif entry.mesh is not None and entry.mesh < len(meshes):
            part = Part(entry.name, meshes[entry.mesh])
        else:
            raise ValueError(f"the part {entry.name!r} uses mesh {entry.mesh}, which is not there")
        pose = part.pose if entry.pose is None else np.array(entry.pose)
        scene.add(replace(part, name=entry.name, pose=pose, visible=entry.visible))
    try:
        ignored = frozenset(frozenset((scene[a].name, scene[b].name)) for a, b in document.ignored)
    except NotFoundError as error:
        raise ValueError(f"ignored: {error}") from None
    scene._info = SceneInfo(units=document.units, ignored=ignored)
    if document.camera:
        context.camera = CameraView(**document.camera.model_dump())
    return scene


def _entry(part: Part, folder: Path, numbers: dict[Mesh, int]) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": part.name}
    if part.source is None:
        entry["mesh"] = numbers[part.mesh]
    else:
        model = Path(os.path.realpath(part.source.path.parent), part.source.path.name)
        if model.drive != folder.drive:
            raise ArgumentError(f"a scene file must be on the same drive as its model {model}")
        entry |= {
            "model": Path(os.path.relpath(model, folder)).as_posix(),
            "part": part.source.name,
        }
    return entry | {"pose": part.pose.tolist(), "visible": bool(part.visible)}


def _format_json(value: object, indent: str = "") -> str:
    """Format indented JSON that keeps each row of a matrix on one line."""
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f'{inner}"{key}": {_format_json(item, inner)}' for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return (
            "[\n" + ",\n".join(inner + _format_json(item, inner) for item in value) + f"\n{indent}]"
        )
    return json.dumps(value, ensure_ascii=False)


def _validated(document: dict[str, Any]) -> _Document:
    version = document.get("version")
    if not isinstance(version, int | float) or version < 1:
        raise ArgumentError(f'it is not a scene file: it lacks "version": {VERSION}')
    if version > VERSION:
        raise ArgumentError(
            f"it is a scene file of version {version}, and this meshclash reads version {VERSION}; "
            "upgrade meshclash"
        )
    try:
        return _Document.model_validate(document)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        location = "".join(
            f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"]
        )
        cause = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"]
        raise ArgumentError(f"{location[1:]}: {cause.removeprefix('Value error, ')}") from None


def _load_models(names: list[str], context: ReadContext) -> dict[str, Scene]:
    """Load the named models. If any are missing, the error lists them all."""
    anywhere = context.root is None  # the user opened this file by name, not as part of a folder
    missing = []
    for name in names:
        try:
            path = context.locate(name, anywhere=anywhere)
        except ValueError as error:
            raise ValueError(f"it refers to {name!r}, but {error}") from None
        if not path.exists():
            missing.append(repr(name))
    if missing:
        subject = "model {} is" if len(missing) == 1 else "models {} are"
        raise ValueError(f"its {subject.format(', '.join(missing))} missing")
    return {name: context.load(name, anywhere=anywhere) for name in names}


def _part_of(model: Scene, entry: _Part) -> Part:
    if entry.part is None and len(model) == 1:
        return model.parts[0]
    name = entry.name if entry.part is None else entry.part
    if name not in model:
        raise ValueError(f"its model {entry.model!r} has no part named {name!r}")
    return model[name]
