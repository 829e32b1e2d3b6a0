import struct

import numpy as np
import pytest

from files.writers import POINTS, POLYGONS, PYRAMID, ply, row, surface, triangles

HEADER = """ply
format {} 1.0
element vertex 5
property uchar flags
property float x
property list ushort short neighbours
property double y
property float z
property ushort red
property ushort green
property ushort blue
element face 5
property list int double weights
property list uchar uint vertex_indices
property char label
end_header
"""


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_mixed_types_among_lists_of_any_length(read, form):
    vertices = [
        (f"BfH{n % 3}hdf3H", [7, x, n % 3, *range(n % 3), y, z, 65535, 0, 13107 * n])
        for n, (x, y, z) in enumerate(POINTS.tolist())
    ]
    faces = [
        (f"i{n % 2}dB{len(face)}Ib", [n % 2, *[0.5] * (n % 2), len(face), *face, -1])
        for n, face in enumerate(POLYGONS)
    ]
    order = ">" if "big" in form else "<"
    records = [
        f"{row(values)}\n".encode() if form == "ascii" else struct.pack(order + layout, *values)
        for layout, values in vertices + faces
    ]
    (part,) = read("a.ply", HEADER.format(form).encode() + b"".join(records)).scene
    assert np.array_equal(part.mesh.vertices, POINTS)
    assert surface(triangles([part])) == PYRAMID
    assert np.allclose(part.mesh.colors, [[1, 0, n / 5, 1] for n in range(5)])


@pytest.mark.parametrize(
    ("element", "record", "lossy"),
    [
        ("edge 1\nproperty int vertex1\nproperty int vertex2", "0 1", False),
        ("patch 1\nproperty list uchar int vertex_indices", "3 0 1 2", True),
    ],
)
def test_other_elements_are_noted(read, element, record, lossy):
    content = ply().decode().replace("end_header", f"element {element}\nend_header") + record
    (note,) = read("a.ply", content).scene.notes
    assert (element.split()[0] in note.message, note.lossy) == (True, lossy)
