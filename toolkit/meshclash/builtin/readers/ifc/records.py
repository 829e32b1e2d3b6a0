"""What the child process that runs IfcOpenShell sends to the reader. Lengths are in metres."""

from typing import NamedTuple

from meshclash.builtin.readers._arrays import Array


class Element(NamedTuple):
    """A physical thing that has a body."""

    number: int
    """Its number in the file, as in `#45`."""
    name: str
    groups: tuple[str, ...]
    """The names of the site, building, storey and assemblies that hold it, from the top down."""
    metadata: dict[str, str]


class Survey(NamedTuple):
    """What is known about a file before it is tessellated."""

    elements: list[Element]
    unit: float
    precision: float
    to_map: Array | None
    """The 4x4 matrix from the project's coordinates to the map's, if the file has one."""
    map_name: str
    notes: list[str]
    losses: list[str]


class Triangles(NamedTuple):
    vertices: Array
    faces: Array
    styles: list[tuple[str, tuple[float, ...]]]
    """The name and the RGBA colour of each surface style."""
    face_style: Array
    """Each face's index in `styles`, or -1."""


class Shape(NamedTuple):
    """An element's tessellated body."""

    number: int
    pose: Array
    digest: bytes
    """It is the same for elements that have the same triangles."""
    triangles: Triangles | None
    """`None` if they came with an earlier shape."""


class Fault(NamedTuple):
    """Why some or all of an element's body is missing."""

    number: int
    cause: str


class Begun(NamedTuple):
    """Work on this element has begun, so it is to blame for a crash."""

    number: int


Record = Survey | Shape | Fault | Begun
