"""The keys of a scene file. Version 2 only adds keys, so one schema reads both versions."""

from typing import Annotated, Any, Literal, Self

import pydantic

from meshclash.errors import ArgumentError
from meshclash.files.camera_view import CameraView
from meshclash.files.options import DEFAULT_OPTIONS, LoadOptions
from meshclash.files.units import unit_symbol

VERSION = 2

# A document with any other key is written as version 2.
_KEYS_OF_VERSION_1 = {"version", "units", "parts", "ignored", "camera", "meshes"}
_NESTED_KEYS_OF_VERSION_1 = {
    "parts": {"name", "model", "part", "mesh", "pose", "visible"},
    "meshes": {"vertices", "faces"},
}

_Point = tuple[pydantic.FiniteFloat, pydantic.FiniteFloat, pydantic.FiniteFloat]
_Row = tuple[float, float, float, float]
_Index = Annotated[int, pydantic.Field(ge=0, lt=2**31)]
_Unit = Annotated[str, pydantic.AfterValidator(unit_symbol)]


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


class MaterialTable(_Table):
    name: str = ""
    color: _Row = (1, 1, 1, 1)
    texture: pydantic.Base64Bytes | None = None
    damaged_images: list[tuple[str, str]] = []


class MeshTable(_Table):
    """The keys are the arguments of `Mesh`. `materials` indexes those of the document."""

    vertices: list[tuple[float, float, float]]
    faces: list[tuple[_Index, _Index, _Index]]
    uv: list[tuple[float, float]] | None = None
    normals: list[tuple[float, float, float]] | None = None
    colors: list[_Row] | None = None
    materials: list[_Index] = []
    face_material: list[int] | None = None
    source_face: list[_Index] | None = None
    precision: float | None = None


class _Moment(_Table):
    clip: str
    time: float = pydantic.Field(ge=0, allow_inf_nan=False)


class Entry(_Table):
    name: str
    model: str | None = None
    part: str | None = None
    body: str | None = None
    options: LoadOptions | None = None
    moment: _Moment | None = None
    mesh: _Index | None = None
    missing_textures: list[str] = []
    path: list[str] | None = None
    metadata: dict[str, str] | None = None
    pose: tuple[_Row, _Row, _Row, _Row] | None = None
    visible: bool | None = None

    @pydantic.model_validator(mode="after")
    def _has_a_shape(self) -> Self:
        if (self.model is None) == (self.mesh is None):
            raise ValueError("a part needs either a model or a mesh")
        return self


class _JointTable(_Table):
    """The keys are the arguments of `Joint`."""

    name: str
    kind: Literal["revolute", "continuous", "prismatic", "fixed"]
    moves: str | list[str] = []
    point: _Point = (0, 0, 0)
    axis: _Point | None = None
    lower: float | None = None
    upper: float | None = None
    value: float = 0
    parent: str | None = None
    mounted_on: str | list[str] = []
    mimic: str | None = None
    multiplier: float = 1
    offset: float = 0


class _Reference(_Table):
    model: str
    part: str
    body: str | None = None


class _Note(_Table):
    message: str
    lossy: bool = False


class Document(_Table):
    version: int
    units: _Unit | None = None
    display_units: _Unit | None = None
    up: Literal["x", "y", "z"] | None = None
    options: LoadOptions = DEFAULT_OPTIONS
    parts: list[Entry]
    ignored: list[tuple[str, str]] = []
    joints: list[_JointTable] = []
    notes: list[_Note] = []
    camera: _Camera | None = None
    meshes: list[MeshTable] = []
    materials: list[MaterialTable] = []
    left_out: list[_Reference] | None = None


def keys_of_version_2(document: dict[str, Any]) -> set[str]:
    """Return those of a document's keys that version 1 lacks."""
    keys = document.keys() - _KEYS_OF_VERSION_1
    for name, known in _NESTED_KEYS_OF_VERSION_1.items():
        keys.update(*(table.keys() - known for table in document.get(name, ())))
    return keys


def validated(document: dict[str, Any]) -> Document:
    version = document.get("version")
    if not isinstance(version, int | float) or version < 1:
        raise ArgumentError('it is not a scene file: it lacks a "version"')
    if version > VERSION:
        raise ArgumentError(
            f"it is a scene file of version {version}, and this meshclash reads up to version "
            f"{VERSION}; upgrade meshclash"
        )
    try:
        return Document.model_validate(document)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        location = "".join(
            f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"]
        )
        unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        cause = "there is no such key" if unknown else first["msg"]
        raise ArgumentError(f"{location[1:]}: {cause.removeprefix('Value error, ')}") from None
