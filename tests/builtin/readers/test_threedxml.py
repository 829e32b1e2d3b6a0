import numpy as np
import pytest

from files import writers
from files.writers import POINTS, PYRAMID, TRIANGLES, row, surface, triangles


def test_a_part_has_its_instances_path_and_its_products_name(read):
    scene = read("a.3dxml", writers.threedxml()).scene
    assert (scene.units, scene.up, scene.notes) == ("mm", None, ())
    assert [(part.path, part.metadata["product"]) for part in scene] == [(("plate-0",), "plate")]


def test_a_product_without_faces_is_noted(read):
    content = writers.threedxml(writers.shape_3dxml(), writers.shape_3dxml("<Edges/>"))
    assert "without faces, such as 'plate'" in read("a.3dxml", content).notes[0]


def test_faces_without_vertices_are_not_skipped(refusal):
    bare = '<Rep><Faces><Face triangles="0 1 2"/></Faces></Rep></Root>'
    content = writers.threedxml(writers.shape_3dxml().replace("</Root>", bare))
    assert "faces without vertices" in refusal("a.3dxml", content)
