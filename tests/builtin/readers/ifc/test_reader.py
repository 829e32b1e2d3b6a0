import json
import sys

import numpy as np
import pytest

import meshclash as mc
from oracles.buildings import Building, losses, room


def volume(part):
    return part.mesh.to_trimesh().volume


@pytest.mark.parametrize("schema", ["IFC2X3", "IFC4"])
def test_openings_are_cut_and_spaces_left_out(load, schema):
    scene = load(room(schema))
    assert [part.name for part in scene] == ["Wall", "Door"]
    assert (scene.units, scene.display_units, scene.up) == ("m", "mm", "z")
    assert volume(scene["Wall"]) == pytest.approx((4 * 3 - 1 * 2) * 0.2)
    assert np.allclose(scene["Door"].bounds, [[0.98, 0.05, 0], [2.02, 0.15, 2]])
    assert scene["Wall"].mesh.precision == pytest.approx(1e-8)
    assert [(note.message, note.lossy) for note in scene.notes] == [
        ("things that are not physical were left out: 1 IfcSpace", False)
    ]


def test_instances_share_a_mesh(load):
    file = Building()
    chair = file.mapped(file.box(400, 400, 800))
    for x in (0, 1000):
        file.element("FURNITURE", "Chair", chair, at=(x, 0, 0))
    a, b = load(file)
    assert a.mesh is b.mesh
    assert b.bounds[0, 0] - a.bounds[0, 0] == pytest.approx(1)


def test_an_element_of_several_items_is_one_part_with_their_colours(load):
    file = Building()
    top, leg = file.box(900, 900, 30, (0, 0, 700)), file.box(50, 50, 700)
    shading = file.add("SURFACESTYLESHADING", f"{file.add('COLOURRGB', '$,1.,0.5,0.')},0.25")
    style = file.add("SURFACESTYLE", f"'Oak',.BOTH.,({shading})")
    file.add("STYLEDITEM", f"{top},({style}),$")
    file.element("FURNITURE", "Table", top, leg)
    (table,) = load(file, split=True)
    (oak,) = table.mesh.materials
    assert (oak.name, oak.color[:3]) == ("Oak", (1, 0.5, 0))
    heights = table.mesh.vertices[table.mesh.faces, 2].mean(axis=1)
    assert heights[table.mesh.face_material == 0].min() == pytest.approx(0.7)
    assert sorted(table.mesh.face_material) == [-1] * 12 + [0] * 12


def test_only_the_body_is_read(load):
    file = Building()
    space = file.representation(file.box(5000, 5000, 5000), identifier="Clearance")
    more = file.representation(file.box(100, 100, 100, (2000, 0, 0)))
    file.element("BOILER", "Boiler", file.box(1000, 1000, 1000), others=[space, more])
    file.element("VALVE", "Valve", others=[space])
    scene = load(file)
    assert [volume(part) for part in scene] == [pytest.approx(1.001)]
    assert scene.notes[0].message == "things that have no body were left out: 1 IfcValve"


@pytest.mark.parametrize(("given", "allowed"), [(None, 1e-3), ("0.05mm", 5e-5)])
def test_the_chord_error_holds(load, given, allowed):
    file = Building()
    file.element("COLUMN", "Column", file.cylinder(500, 3000))
    mesh = load(file, chord_error=given)["Column"].mesh
    sides = mesh.vertices[mesh.faces[np.abs(mesh.face_normals[:, 2]) < 0.5], :2]
    sag = 0.5 - np.linalg.norm((sides + np.roll(sides, 1, axis=1)) / 2, axis=-1).min()
    assert allowed / 5 < sag <= allowed


def test_too_fine_a_chord_error_is_refused(load):
    with pytest.raises(mc.LoadError, match=r"0\.001mm or more"):
        load(room(), chord_error="1nm")


def test_multiplied_items_are_refused_before_they_are_tessellated(load):
    file = Building()
    item = file.box(1, 1, 1)
    for _ in range(40):
        item = file.mapped(item, item)
    file.element("WALL", "Wall", item)
    with pytest.raises(mc.LoadError, match="past the limit nodes"):
        load(file)


def test_the_limit_on_faces_holds(load):
    with pytest.raises(mc.LoadError, match="past the limit faces"):
        load(room(), limits=mc.Limits(faces=20))


def test_a_crash_loses_one_element_only(load, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nfrom ifcopenshell import geom\nreal = geom.create_shape\n"
        "geom.iterator = lambda *_, **__: os._exit(139)\n"
        "geom.create_shape = lambda s, e, r: os._exit(139) if e.Name == 'Wall' else real(s, e, r)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    scene = load(room())
    assert np.allclose(scene.bounds, [[0.98, 0.05, 0], [2.02, 0.15, 2]])
    assert losses(scene) == ["the IfcWallStandardCase 'Wall' is missing: IfcOpenShell crashed"]


def test_without_the_extra_the_error_says_how_to_get_it(load, monkeypatch):
    text = room().text()
    monkeypatch.setitem(sys.modules, "ifcopenshell", None)
    with pytest.raises(mc.MissingExtraError, match=r"meshclash\[ifc\].*pip install"):
        load(text)


def test_the_corpus_matches_another_program(corpus):
    files = json.loads((corpus / "formats/truth.json").read_text())["files"]
    truths = {name: truth for name, truth in files.items() if truth["format"] == "ifc"}
    assert truths
    for name, truth in truths.items():
        scene = mc.load(corpus / "formats" / name)
        assert (len(scene), scene.up, losses(scene)) == (truth["parts"], truth["up"], []), name
        area = sum(part.mesh.to_trimesh().apply_transform(part.pose).area for part in scene)
        assert area == pytest.approx(truth["area"], rel=truth["rtol"]), name
        extents = sorted(np.ptp(scene.bounds, axis=0))
        assert extents == pytest.approx(truth["extents_sorted"], rel=truth["rtol"]), name
