"""What a writer returns, and the steps that several writers share."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshclash.files.writers.features import Feature
from meshclash.kernel.arrays import Floats, Ints
from meshclash.kernel.transforms import transformed
from meshclash.mesh.faces import normalised
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.topology import EdgeKind, Topology
from meshclash.mesh.welding import weld_exactly
from meshclash.scene.part import Part

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class Output(NamedTuple):
    content: bytes
    companions: Mapping[str, bytes]  # the files that it refers to, by their relative paths
    lost: Feature  # what it does not hold, whether or not the scene has it


def in_world(part: Part) -> Mesh:
    """Apply a part's pose to its mesh. A mirror reverses the faces, so that they look outward."""
    mesh, linear = part.mesh, part.pose[:3, :3]
    if np.array_equal(part.pose, np.eye(4)):
        return mesh
    return Mesh(
        transformed(part.pose, mesh.vertices),
        mesh.faces[:, ::-1] if np.linalg.slogdet(linear)[0] < 0 else mesh.faces,
        uv=mesh.uv,
        normals=None if mesh.normals is None else normalised(mesh.normals @ np.linalg.inv(linear)),
        colors=mesh.colors,
        materials=mesh.materials,
        face_material=mesh.face_material if mesh.materials else None,
    )


def shared_vertices(mesh: Mesh, *attributes: Floats | None) -> tuple[Ints, Ints]:
    """Merge the vertices that have the same position and `attributes`. Drop the unused ones.

    Only those on edges that are open by index are merged, so solids that touch stay apart.
    Return the vertices that are kept, and the faces as indices into that list.
    """
    topology = Topology(mesh._faces, len(mesh.vertices))
    loose = np.unique(topology.ends(topology.half_edges(EdgeKind.OPEN)))
    keys: NDArray[Any] = weld_exactly(mesh.vertices[loose])
    if columns := [np.nan_to_num(each[loose]) for each in attributes if each is not None]:
        table = np.column_stack([keys, *columns])
        keys = table.view(f"V{table.itemsize * table.shape[1]}").ravel()
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    target = np.arange(len(mesh.vertices))
    target[loose] = loose[first[same]]
    kept, faces = np.unique(target[mesh.faces], return_inverse=True)
    return kept, faces.reshape(-1, 3)


def lines(template: str, rows: NDArray[Any]) -> str:
    """Format each row. `%r` gives the fewest digits that read back as the same float64."""
    return (template * len(rows)) % tuple(rows.ravel().tolist())


def printable(name: str) -> str:
    """Replace the characters that would end a line of a text file, or that XML forbids."""
    return _UNPRINTABLE.sub(" ", name)


def image_format(image: bytes) -> str:
    """Name the format of a `Material.texture_file`."""
    return "png" if image.startswith(b"\x89PNG") else "jpeg"


def octets(colors: Floats) -> NDArray[np.uint8]:
    """Convert channels from 0 to 1 into bytes. A missing colour becomes white."""
    return np.asarray(np.rint(np.nan_to_num(colors, nan=1).clip(0, 1) * 255), np.uint8)
