import numpy as np
import pytest

import meshclash as mc
from oracles.buildings import Building, room

EAST, NORTH = 512_345.0, 5_412_345.0
PIPE = [[3.0, -1.0, 1.0], [3.05, 1.0, 1.05]]  # where it lies in the architect's coordinates


def architect():
    """A room whose x axis points north."""
    file = room()
    file.on_map(EAST, NORTH, x=(0, 1), scale=0.001)
    return file


def engineer(**options):
    """A pipe through the wall, in metres, from an origin 100 m east of the architect's."""
    file = Building(prefix="$", ids="E", **options)
    file.element("PIPESEGMENT", "Pipe", file.box(2, 0.05, 0.05), at=(-101, 3, 1))
    return file


def test_a_project_library_does_not_hide_the_unit(load):
    file = room()
    file.rooted("PROJECTLIBRARY", "$,$,$,$,$")
    assert load(file).bounds[1] == pytest.approx([4, 0.2, 3])


def test_feet(load):
    file = Building(prefix="$")
    file.element("WALL", "Wall", file.box(10, 1, 1))
    factor = file.add("MEASUREWITHUNIT", f"IFCRATIOMEASURE(0.3048),{file.unit}")
    exponents = file.add("DIMENSIONALEXPONENTS", "1,0,0,0,0,0,0")
    foot = file.add("CONVERSIONBASEDUNIT", f"{exponents},.LENGTHUNIT.,'FOOT',{factor}")
    scene = load(file.text().replace(f"ASSIGNMENT(({file.unit}))", f"ASSIGNMENT(({foot}))"))
    assert (scene.display_units, scene.bounds[1, 0]) == ("ft", pytest.approx(3.048))


def test_a_file_without_a_unit_is_in_metres_with_a_note(load):
    scene = load(room().text().replace(".LENGTHUNIT.,.MILLI.,.METRE.", ".TIMEUNIT.,$,.SECOND."))
    assert scene.bounds[1, 0] == pytest.approx(4000)
    assert any("states no unit" in note.message for note in scene.notes)


def test_one_file_keeps_its_own_coordinates(load):
    scene = load(architect())
    assert scene.bounds[1] == pytest.approx([4, 0.2, 3])
    assert scene.georeference.crs == "EPSG:25832"
    assert np.allclose(
        scene.georeference.matrix @ np.array([4, 0, 0, 1]), [EAST, NORTH + 4, 0, 1], 0, 1e-6
    )


@pytest.mark.parametrize(("units", "metre"), [(None, 1), ("mm", 1000)])
def test_files_with_different_map_conversions_line_up(load, units, metre):
    pipes = engineer()
    pipes.on_map(EAST + 100, NORTH)
    scene = load(architect(), pipes, units=units)
    assert np.allclose(scene["Pipe"].bounds / metre, PIPE, 0, 1e-9)
    assert "moved by 100 m and turned by -90 degrees" in scene.notes[-1].message


def test_far_placements_are_map_coordinates(load):
    scene = load(architect(), engineer(site=(EAST + 100, NORTH, 0)))
    assert np.allclose(scene["Pipe"].bounds, PIPE, 0, 1e-8)


def test_another_map_or_none_is_noted(load):
    assert "states no place on a map" in load(architect(), engineer()).notes[-1].message
    pipes = engineer()
    pipes.on_map(EAST, NORTH, crs="EPSG:25833")
    assert any("'EPSG:25833'" in note.message for note in load(architect(), pipes).notes)


def test_a_scene_file_keeps_the_place_on_the_map(load, tmp_path):
    mc.save(load(architect()), tmp_path / "house.meshclash.json")
    pipes = engineer(site=(EAST + 100, NORTH, 0)).save(tmp_path / "pipes.ifc")
    scene = mc.load(tmp_path / "house.meshclash.json", pipes)
    assert np.allclose(scene["Pipe"].bounds, PIPE, 0, 1e-8)


def test_pipes_against_walls_far_from_the_origin(workspace):
    room(site=(EAST * 1000, NORTH * 1000, 0), site_x=(3, 4, 0)).save("house.ifc")
    pipes = Building(prefix="$", site=(EAST, NORTH, 0), site_x=(3, 4, 0), ids="E")
    for name, y in {"deep": -0.047, "slight": -0.049, "near": -0.08, "clear": -0.11}.items():
        pipes.element("PIPESEGMENT", name, pipes.box(1, 0.05, 0.05), at=(2.5, y, 1))
    pipes.save("pipes.ifc")
    outcome = workspace.run(
        *("collide", "house.ifc", "pipes.ifc", "--parts", "class=IfcPipe*"),
        *("--against", "class=IfcWall", "-t", "2mm", "-c", "50mm", "--format", "json"),
    )
    found = {c["b"]: (c["kind"], c["depth"] or c["gap"]) for c in outcome.json["clashes"]}
    assert outcome.status == 1
    assert found.pop("slight")[0] == "touching"
    assert found == {
        "deep": ("overlapping", pytest.approx(0.003, abs=1e-6)),
        "near": ("near", pytest.approx(0.03, abs=1e-6)),
    }
