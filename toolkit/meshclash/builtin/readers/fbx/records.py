"""What the child process reports of an FBX file. It is plain data, so that it can be pickled."""

from typing import NamedTuple

from meshclash.builtin.readers._arrays import Array, Floats, Ints


class ImageRecord(NamedTuple):
    relative_path: str
    absolute_path: str  # on the author's disk
    content: bytes  # empty unless the image is embedded


class MaterialRecord(NamedTuple):
    name: str
    color: tuple[float, ...]
    base_image: ImageRecord | None
    images: list[ImageRecord]


class MeshRecord(NamedTuple):
    """A mesh's polygons, in the space of its geometry, after its blend shapes and its skin."""

    name: str
    vertices: Floats
    rest_vertices: Floats | None
    """The vertices as stored, if a deformer has moved them."""
    originals: Array | None
    """If it has a deformer, the file's vertex that each of these is a copy of."""
    attributes: dict[str, Floats]
    """Any of "uv", "normals" and "colors", with a row for each vertex."""
    indices: Array
    sizes: Ints
    """Each polygon's number of corners. Points and lines have fewer than three."""
    material_slots: Ints
    """Each polygon's index among the materials of a node. It is empty if the mesh has none."""


class NodeRecord(NamedTuple):
    name: str
    parent: int | None
    """The index of an earlier node."""
    visible: bool
    """This takes account of the ancestors."""
    mesh: int | None
    materials: tuple[int, ...]
    metadata: dict[str, str]


class SceneRecord(NamedTuple):
    metres_per_unit: float
    up: str | None
    nodes: list[NodeRecord]
    poses: Floats
    """(n, 4, 4): each node's matrix from the space of its geometry to the world."""
    translations: Floats
    """(n, 3): each node's translation as stored, in its parent's space."""
    materials: dict[int, MaterialRecord]
    notes: list[tuple[str, bool]]
    """Each has its text, and whether it is lossy."""
    other_content: list[str]
    """What a file without meshes holds instead, such as "animations"."""


class TakeRecord(NamedTuple):
    """An animation stack, by its name and its number. Times are seconds on the file's timeline."""

    name: str
    stack: int
    start: float
    end: float
    key_times: list[float]


class FrameRecord(NamedTuple):
    """What a take makes of each node, and of the file's vertices of each mesh with a deformer."""

    poses: Floats
    visible: list[bool]
    vertices: dict[int, Floats]
