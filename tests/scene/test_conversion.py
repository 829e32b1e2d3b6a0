import numpy as np
import pytest
import trimesh

import meshclash as mc
from files.boxes import CUBE, at, described, names
from meshclash.scene.units import METRES, unit_factor


def test_a_round_trip_keeps_everything():
    coarse = mc.Mesh(CUBE.vertices, CUBE.faces, precision=1e-3)
    parts = [
        mc.Part("ball", CUBE, at(1e-9), path=("top", "left", "bearing", "ball")),
        mc.Part("world", coarse, np.diag([1.000004, 1, -1, 1]), visible=False),
        mc.Part("ball_1", CUBE, at(3), path=("top", "right", "bearing", "ball")),
        mc.Part("top", CUBE, metadata={"id": "7"}),
    ]
    scene = mc.Scene(parts, units="m")
    scene.up, scene.display_units, scene.notes = "z", "mm", [mc.Note("a", "lost", lossy=True)]
    scene.ignored.add(frozenset(["left", "top"]))
    theirs = scene.to_trimesh()
    assert len(theirs.geometry) == 2
    assert np.allclose(theirs.bounds, scene.bounds)
    assert theirs.graph.transforms.parents["left"] == "top_1"
    again = mc.Scene.from_trimesh(theirs)
    assert (described(again), again.notes) == (described(scene), scene.notes)
    assert again["ball"].mesh is again["ball_1"].mesh
    assert again["world"].mesh.precision == 1e-3


@pytest.mark.parametrize("units", METRES)
def test_trimesh_understands_each_unit(units):
    theirs = mc.Scene([mc.Part("a", CUBE)], units=units).to_trimesh()
    assert mc.Scene.from_trimesh(theirs).units == units
    assert np.isclose(theirs.convert_units("meters").bounds.max(), unit_factor(units, "m"), atol=0)


def test_a_scene_that_trimesh_made():
    theirs = trimesh.Scene()
    theirs.graph.update("arm", matrix=at(10))
    for name, units in [("a", "mm"), ("b", "inches"), ("c", None)]:
        shape = CUBE.to_trimesh()
        shape.metadata["units"] = units
        theirs.add_geometry(shape, node_name=name, parent_node_name="arm", transform=at(1))
    theirs.add_geometry(trimesh.PointCloud(CUBE.vertices), node_name="cloud")
    scene = mc.Scene.from_trimesh(theirs)
    assert (names(scene), scene["b"].path, scene.units) == (["a", "b", "c"], ("arm", "b"), "mm")
    assert [part.bounds[1, 0] for part in scene] == [12, 36.4, 12]
    assert ["taken to be in mm" in note.message for note in scene.notes] == [True, False]
    assert "'cloud' is not a triangle mesh" in scene.notes[1].message


def test_a_mesh_is_not_a_scene():
    with pytest.raises(mc.ArgumentError, match=r"Mesh\.from_trimesh"):
        mc.Scene.from_trimesh(CUBE.to_trimesh())
