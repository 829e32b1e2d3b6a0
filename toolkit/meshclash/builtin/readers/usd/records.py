"""The plain data that the child process hands over. Matrices act on column vectors."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Opened(NamedTuple):
    """Further files that the result depends on, whether or not they exist."""

    paths: list[Path]


class Image(NamedTuple):
    """A file's path from the model's folder, or the name and content of a package's member."""

    name: str
    content: bytes | None = None


class Look(NamedTuple):
    """What is read of a material. `uv_set` and the 2x3 `uv_matrix` belong to its `texture`."""

    name: str
    color: tuple[float, ...] | None
    texture: Image | None = None
    other_images: tuple[Image, ...] = ()
    uv_set: str = ""
    uv_matrix: tuple[tuple[float, ...], ...] | None = None


class Primvar(NamedTuple):
    """Rows of values, with one row for each `"mesh"`, `"face"`, `"vertex"` or `"corner"`."""

    values: Array
    per: str


class Polygons(NamedTuple):
    """A Mesh prim. `face_look` indexes `looks`, with -1 for none, if the faces differ."""

    prim_path: str
    points: Array
    sizes: Array
    indices: Array
    holes: Array
    is_left_handed: bool
    uv: Primvar | None
    colors: Primvar | None
    looks: tuple[Look, ...]
    face_look: Array | None


class Points(NamedTuple):
    """A Mesh prim in a frame, with the faces that it has at rest. `None` means the same points."""

    prim_path: str
    points: Array | None


class Shape(NamedTuple):
    """A primitive shape around its `axis`, which is 0, 1 or 2."""

    kind: str
    axis: int
    dimensions: tuple[float, ...]
    look: Look | None


class Instances(NamedTuple):
    """A point instancer's instances that are not masked. `choices` index the `prototypes`."""

    prototypes: list[Prim | None]
    choices: Array
    ids: Array
    matrices: NDArray[np.float64]


class Size(NamedTuple):
    """The nodes and the triangles of polygons in a subtree, with each instance counted."""

    nodes: int = 0
    faces: int = 0


class Prim(NamedTuple):
    """A prim with geometry at or below it. Native instances share their `children`.

    `geometry` is a shape, or the position of a `Polygons` among those that were handed over.
    `skin_matrix` maps skinned geometry to the prim's space.
    """

    name: str
    matrix: NDArray[np.float64] | None
    resets_matrix: bool
    is_rigid_body: bool
    size: Size
    children: list[Prim]
    instances: Instances | None = None
    geometry: Shape | int | None = None
    skin_matrix: NDArray[np.float64] | None = None
    metadata: dict[str, str] | None = None
    is_drawn: bool = True


class Stage(NamedTuple):
    """`metres_per_unit` is `None` if it is not stated. Each note comes with whether it is lossy."""

    roots: list[Prim]
    metres_per_unit: float | None
    up: str
    notes: list[tuple[str, bool]]
    may_be_empty: bool
    may_be_animated: bool


class Timeline(NamedTuple):
    """A stage's range and its keys, in time codes, of which there are `per_second` to a second."""

    start: float
    end: float
    per_second: float
    codes: list[float]
