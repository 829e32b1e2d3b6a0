"""Rounding in a file must not invent clashes, and a precision must not hide real ones."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from files.writers import Gltf

BOX = trimesh.creation.box()
TILT = Rotation.from_rotvec([0.3, 0.7, 1.1])


def row_of_cubes(overlap):
    """The centres of six tilted unit cubes, each pressed into the last by `overlap`."""
    return TILT.apply(np.c_[:6] * [1 - overlap, 1 / 7, 1 / 11])


def document(shapes, nodes, kind="f4", **more):
    gltf = Gltf()
    indices, meshes = gltf.accessor(BOX.faces.reshape(-1, 1), "u2"), []
    for points in shapes:
        bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        attributes = {"POSITION": gltf.accessor(points, kind, **bounds)}
        meshes.append({"primitives": [{"attributes": attributes, "indices": indices}]})
    gltf.document |= {"meshes": meshes, "nodes": nodes, "scenes": [], **more}
    return gltf.binary()


def overlaps(model):
    return sum(clash.kind != "touching" for clash in model.scene.clashes())


@pytest.mark.parametrize(("overlap", "count"), [(0, 0), (0.004, 5)])
def test_a_quantisation_grid(read, overlap, count):
    step = 8 / (2**14 - 1)
    shapes = [np.rint((TILT.apply(BOX.vertices) + at) / step) for at in row_of_cubes(overlap)]
    nodes = [{"mesh": index, "scale": [step] * 3} for index in range(6)]
    assert overlaps(read("a.glb", document(shapes, nodes, "i2"))) == count


@pytest.mark.parametrize(("overlap", "count"), [(0, 0), (0.004, 5)])
def test_floats_that_gltfpack_has_shortened(read, overlap, count):
    mantissas, exponents = np.frexp(TILT.apply(BOX.vertices) + row_of_cubes(overlap)[:, None])
    shapes = np.ldexp(np.rint(mantissas * 2**15), exponents - 15)
    packer = {"asset": {"generator": "gltfpack 1.3"}, "extensionsUsed": ["KHR_mesh_quantization"]}
    content = document(shapes, [{"mesh": index} for index in range(6)], **packer)
    assert overlaps(read("a.glb", content)) == count


def test_small_integers_are_exact(read):
    nodes = [{"mesh": 0}, {"mesh": 0, "translation": [1.9, 0, 0]}]
    assert overlaps(read("a.glb", document([2 * BOX.vertices], nodes, "i1"))) == 1


@pytest.mark.parametrize("digits", ["{!r}", "{:.9g}"])
@pytest.mark.parametrize(("overlap", "count"), [(0, 0), (0.004, 5)])
def test_float32_translations_far_from_the_origin(read, digits, overlap, count):
    places = np.float32(row_of_cubes(overlap) + [3000, 4000, 0]).tolist()
    nodes = [{"mesh": 0, "translation": [float(digits.format(x)) for x in at]} for at in places]
    assert overlaps(read("a.glb", document([TILT.apply(BOX.vertices)], nodes))) == count


@pytest.mark.parametrize(
    "nodes",
    [
        [
            {"translation": [500123.4561, 5000765.4321, 0]},
            {"translation": [500124.456, 5000765.4321, 0]},
        ],
        [{"translation": [500000, 5000000.5, 0]}, {"translation": [500000, 5000000.5, 0.9999]}],
        [
            {},
            {"translation": [0.9999, 0, 0]},
            {"translation": [500123.46875, 0, 0], "children": [0, 1]},
        ],
    ],
    ids=["float64", "round", "shared"],
)
def test_far_translations_that_round_nothing_hide_no_overlap(read, nodes):
    nodes = [node if "children" in node else node | {"mesh": 0} for node in nodes]
    assert overlaps(read("a.glb", document([BOX.vertices], nodes))) == 1


def test_translations_that_are_too_coarse_are_noted_and_hide_no_overlap(read):
    nodes = [{"mesh": 0, "translation": [x, 0, 0]} for x in (500123.46875, 500124.4375)]
    model = read("a.glb", document([BOX.vertices], nodes))
    assert overlaps(model) == 1 and "float32 translations are coarse" in model.notes[0]
