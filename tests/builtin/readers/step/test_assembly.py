"""The product structure, with its placements and units. Most cases are edits of intact.step."""

import numpy as np
import pytest

import meshclash as mc
from oracles.formats.cad import CAD, bounds_mm, edited, entity, losses

KEY_OCCURRENCE, KEY_RELATIONSHIP, KEY_TRANSFORMATION = 369, 366, 367
RELATIONSHIP = (
    "(REPRESENTATION_RELATIONSHIP('','',{},{})"
    " REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION(#367) SHAPE_REPRESENTATION_RELATIONSHIP())"
)


@pytest.fixture(scope="module")
def key_bounds():
    return bounds_mm(mc.load(CAD / "intact.step")["key"])


@pytest.mark.parametrize(
    "edits",
    [
        [entity(KEY_TRANSFORMATION, "ITEM_DEFINED_TRANSFORMATION('','',#19,#9000)")],
        [
            entity(KEY_RELATIONSHIP, RELATIONSHIP.format("#10", "#209")),
            entity(KEY_TRANSFORMATION, "ITEM_DEFINED_TRANSFORMATION('','',#19,#9000)"),
        ],
        [entity(KEY_TRANSFORMATION, "CARTESIAN_TRANSFORMATION_OPERATOR_3D('','','',$,$,#20,$,$)")],
        [entity(19, "AXIS2_PLACEMENT_3D('',#20,$,$)")],
    ],
    ids=["swapped placements", "reversed relationship", "operator", "default axes"],
)
def test_each_form_of_placement_gives_one_pose(load, key_bounds, edits):
    origin = "#9000=AXIS2_PLACEMENT_3D('',#12,#13,#14);"
    scene = load(edited("intact.step", (r"\(#11,#210\)", "(#11,#9000,#210)"), *edits, added=origin))
    assert bounds_mm(scene["key"]) == pytest.approx(key_bounds)
    assert not scene.notes


def test_a_part_in_inches_within_an_assembly_in_millimetres(load, key_bounds):
    inch = "(CONVERSION_BASED_UNIT('INCH',#9000) LENGTH_UNIT() NAMED_UNIT(*))"
    added = "#9000=LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),#28);"
    scene = load(edited("intact.step", entity(361, inch), added=added))
    low, high = key_bounds
    assert bounds_mm(scene["key"]) == pytest.approx(np.array([low, low + 25.4 * (high - low)]))
    assert scene.display_units == "mm"


def test_a_file_without_a_unit_is_taken_in_millimetres_with_a_note(load):
    scene = load(edited("multibody.step", (r"\(#772,#773,#774\)", "(#773,#774)")))
    assert bounds_mm(*scene)[1] == pytest.approx([80, 50, 38])
    assert [note.message for note in scene.notes] == [
        "it states no unit of length, so millimetres were assumed"
    ]


def test_a_pose_far_from_the_origin_keeps_its_digits(load, key_bounds):
    scene = load(edited("intact.step", entity(20, "CARTESIAN_POINT('',(5000000005.001,15.,8.))")))
    assert bounds_mm(scene["key"]) - [5e9 + 0.001, 0, 0] == pytest.approx(key_bounds, abs=1e-5)


@pytest.mark.parametrize(
    ("labels", "name"),
    [("'7','a','b'", "b"), ("'7','a',' '", "a"), ("'a','',$", "a"), ("'NAUO7',' ',' '", "key")],
)
def test_an_occurrence_is_named_by_description_name_id_or_product(load, labels, name):
    occurrence = f"NEXT_ASSEMBLY_USAGE_OCCURRENCE({labels},#5,#204,$)"
    part = load(edited("intact.step", entity(KEY_OCCURRENCE, occurrence)))[name]
    assert part.path == ("jig", name)
    assert dict(part.metadata) == {"product": "key", "part_number": "key", "chord_error": "0mm"}


def test_an_assembly_may_have_a_body_of_its_own(load):
    items = (r"\(#11,#15,", "(#11,#9000,#15,")
    scene = load(edited("intact.step", items, added="#9000=MANIFOLD_SOLID_BREP('',#42);"))
    assert [part.name for part in scene] == ["slab", "key", "peg", "SOLID"]


def test_mapped_items_are_instances(load, key_bounds):
    added = "#9000=MAPPED_ITEM('',#9002,#19);#9001=MAPPED_ITEM('',#9002,#11);"
    added += "#9002=REPRESENTATION_MAP(#11,#209);"
    scene = load(
        edited("intact.step", entity(365), (r"\(#11,#15,", "(#9000,#9001,#11,#15,"), added=added)
    )
    first, second = (scene[name] for name in scene.select("key"))
    assert first.mesh is second.mesh
    assert bounds_mm(first) == pytest.approx(key_bounds)
    assert (len(scene), scene.notes) == (4, ())


@pytest.mark.parametrize(
    ("edit", "added"),
    [
        (entity(KEY_OCCURRENCE, "NEXT_ASSEMBLY_USAGE_OCCURRENCE('','','',#5,#5,$)"), ""),
        (
            (r"\(#11,#210\)", "(#9000)"),
            "#9000=MAPPED_ITEM('',#9001,#11);#9001=REPRESENTATION_MAP(#11,#209);",
        ),
    ],
)
def test_a_cycle_is_refused(load, edit, added):
    placed_in_itself = entity(KEY_RELATIONSHIP, RELATIONSHIP.format("#209", "#10"))
    with pytest.raises(mc.LoadError, match="cycle"):
        load(edited("intact.step", edit, placed_in_itself, added=added))


def test_the_limits_hold():
    with pytest.raises(mc.LoadError, match="node_depth"):
        mc.load(CAD / "nested.step", limits=mc.Limits(node_depth=2))


@pytest.mark.parametrize(
    "number", [19, 20, 21, 204, 202, 203, 209, 210, 360, 361, *range(365, 370)]
)
@pytest.mark.parametrize("text", ["", "UNKNOWN()"])
def test_a_damaged_link_between_a_solid_and_the_assembly_is_a_loss(load, number, text):
    scene = load(edited("intact.step", entity(number, text)))
    assert losses(scene)
    assert "slab" in scene


def test_an_entity_that_is_defined_twice_is_a_loss(load):
    scene = load(edited("intact.step", added="#20=CARTESIAN_POINT('',(0.,0.,0.));"))
    assert losses(scene) == ["some of it may be missing: #20 is defined twice"]


def test_a_product_that_never_had_a_shape_is_no_loss(load):
    added = """#9000=PRODUCT('glue','glue','',(#8));#9001=PRODUCT_DEFINITION_FORMATION('','',#9000);
    #9002=PRODUCT_DEFINITION('','',#9001,#9);#9003=PRODUCT_DEFINITION_SHAPE('','',#9002);
    #9004=SHAPE_DEFINITION_REPRESENTATION(#9003,#9005);#9005=SHAPE_REPRESENTATION('',(#11),#27);
    #9006=NEXT_ASSEMBLY_USAGE_OCCURRENCE('1','','',#5,#9002,$);"""
    scene = load(edited("intact.step", added=added))
    assert len(scene) == 3
    assert not losses(scene)


def test_a_damaged_context_does_not_turn_inches_into_millimetres(load):
    with pytest.raises(mc.LoadError, match="#204 is not a REPRESENTATION_CONTEXT"):
        load(edited("plate_inch.step", ("GEOMETRIC_REPRESENTATION_CONTEXT", "OTHER_CONTEXT")))


def test_a_unit_that_opencascade_cannot_parse_is_still_applied(load):
    scene = load(edited("plate_inch.step", entity(206, "DIMENSIONAL_EXPONENTS((")))
    assert bounds_mm(*scene)[1] == pytest.approx([38.1, 31.75, 1.27])
