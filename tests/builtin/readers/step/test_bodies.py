"""Bodies: splitting them, colouring them, and noticing when one is lost."""

import re

import numpy as np
import pytest

import meshclash as mc
from oracles.formats.cad import CAD, bounds_mm, edited, entity, losses


def test_unsplit_a_product_is_one_part_with_all_its_bodies():
    (whole,) = mc.load(CAD / "multibody.step")
    bodies = mc.load(CAD / "multibody.step", split=True)
    assert whole.name == "mount"
    assert bodies.select("mount") == ["base", "rib", "float"]
    assert (whole.mesh.vertices == np.concatenate([p.mesh.vertices for p in bodies])).all()


def test_a_void_stays_in_its_solid():
    mesh = mc.load(CAD / "multibody.step", split=True)["float"].mesh
    low, high = mesh.bounds
    assert not mesh.contains((low + high) / 2)
    assert mesh.contains(low + (high - low) / 100)


def test_bodies_without_names_are_numbered(load):
    scene = load(edited("multibody.step", ("'base'", "'NONE'"), ("'rib'", "''")), split=True)
    assert [part.name for part in scene] == ["mount.1", "mount.2", "float"]


def test_joined_surfaces_are_one_part_and_a_separate_one_is_another(load):
    text = (CAD / "shapes/surfaces.step").read_text()
    models = ",".join(re.findall(r"(#\d+) = SHELL_BASED", text))
    text = re.sub(r"#\d+ = (NEXT_ASS|CONTEXT_DEP|\( REPRESENTATION_REL)[^;]*;", "", text)
    text = re.sub(r"#\d\d+ = SHAPE_DEFINITION_REP[^;]*;", "", text)
    text = re.sub(r"(#10 = \w+\('',)\([^)]*\)", rf"\1({models})", text)
    cube, tube = load(text, split=True)
    assert cube.mesh.contains([0.005, 0.005, 0.005])
    assert bounds_mm(tube) == pytest.approx(np.array([[25, -5, 0], [35, 5, 10]]), abs=0.01)


def test_triangles_beside_the_exact_shape_are_not_a_second_body():
    scene = mc.load(CAD / "shapes/exact_and_triangles.step", split=True)
    assert (len(scene), scene.notes) == (1, ())


def test_a_body_keeps_its_colour(load):
    added = """#900=STYLED_ITEM('',(#901),#321);#901=PRESENTATION_STYLE_ASSIGNMENT((#902));
    #902=SURFACE_STYLE_USAGE(.BOTH.,#903);#903=SURFACE_SIDE_STYLE('',(#904));
    #904=SURFACE_STYLE_FILL_AREA(#905);#905=FILL_AREA_STYLE('',(#906));
    #906=FILL_AREA_STYLE_COLOUR('',#907);#907=COLOUR_RGB('',1.,0.,0.);"""
    scene = load(edited("multibody.step", added=added), split=True)
    assert [[m.color for m in part.mesh.materials] for part in scene] == [[], [(1, 0, 0, 1)], []]


def test_a_body_far_from_the_origin_keeps_its_digits(load):
    def moved(match):
        return f"{match[1]}{float(match[2]) + 5e9:.4f},"

    text = (CAD / "multibody.step").read_text()
    scene = load(re.sub(r"(CARTESIAN_POINT\('',\()([^,]+),", moved, text), split=True)
    assert bounds_mm(*scene) - [5e9, 0, 0] == pytest.approx(
        np.array([[0, 0, 0], [80, 50, 38]]), abs=1e-3
    )
    assert all(1e-9 < part.mesh.precision < 1e-4 for part in scene)
    assert scene.clashes()[0].depth == pytest.approx(0.0015, rel=0.02)


def first_of_each_kind(first, last):
    found = re.findall(r"#(\d+) = (\w+)", (CAD / "multibody.step").read_text())
    return {kind: int(n) for n, kind in reversed(found) if first <= int(n) <= last}


RIB = first_of_each_kind(322, 470)


@pytest.mark.parametrize("kind", RIB)
def test_deleting_any_entity_of_a_body_names_that_body(load, kind):
    scene = load(edited("multibody.step", entity(RIB[kind])), split=True)
    (loss,) = losses(scene)
    assert "'rib'" in loss and f"#{RIB[kind]} is missing" in loss
    assert "base" in scene and "float" in scene


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (entity(RIB["DIRECTION"], "DIRECTION('',(0.,x,1.))"), "is malformed"),
        (entity(RIB["PLANE"], "UNKNOWN()"), "'rib' of 'mount' is"),
        ((r"\(#323,#363,", "(#363,"), "has a hole"),
        ((r"\(#11,#15,#321,", "(#11,#15,"), "1 solid that no placed product has: 'rib' (#321)"),
        (entity(321, "CSG_SOLID('rib',#322)"), "'rib' of 'mount' is missing"),
    ],
)
def test_other_losses_are_named(load, edit, cause):
    assert cause in losses(load(edited("multibody.step", edit)))[0]


def test_damage_to_what_is_not_geometry_is_no_loss(load):
    added = "#900=STYLED_ITEM('',(#901),#321);#902=UNKNOWN((;"
    scene = load(edited("multibody.step", entity(2), entity(776), added=added), split=True)
    assert (len(scene), scene.notes) == (3, ())
