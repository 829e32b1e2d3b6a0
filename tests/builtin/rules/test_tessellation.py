"""What meshclash's own tessellation explains is a note, and everything else stays a fault."""

import pytest

import meshclash as mc
from oracles.faults import (
    ball,
    box,
    findings,
    flipped,
    inspect,
    joined,
    nudged,
    of_triangles,
    square,
    triangles,
    turned,
)
from oracles.formats.cad import edited

CUBE = box()
# A void in the ball of sphere.step, with its facets turned against the ball's.
VOID = """#40 = ORIENTED_CLOSED_SHELL('',*,#41,.F.); #41 = CLOSED_SHELL('',(#42));
#42 = ADVANCED_FACE('',(#43),#47,.T.); #43 = FACE_BOUND('',#44,.T.); #44 = VERTEX_LOOP('',#45);
#45 = VERTEX_POINT('',#46); #46 = CARTESIAN_POINT('',({pole},0.,0.));
#47 = SPHERICAL_SURFACE('',#48,{radius}); #48 = AXIS2_PLACEMENT_3D('',#49,#26,#25);
#49 = CARTESIAN_POINT('',({x},0.,0.));"""


def tessellated(mesh, chord_error="0mm"):
    return mc.Scene([mc.Part("part", mesh, metadata={"chord_error": chord_error})], units="mm")


def faults(model, profile="default"):
    return {each.rule for each in mc.check(model, profile).findings if each.severity != "note"}


@pytest.mark.parametrize(("x", "rules"), [(0.0, set()), (0.5, {"self-intersection", "inside-out"})])
def test_a_curved_wall_thinner_than_the_chord_error(tmp_path, x, rules):
    pytest.importorskip("cascadio")
    hollow = (r"MANIFOLD_SOLID_BREP\('',#16\)", "BREP_WITH_VOIDS('',#16,(#40))")
    void = VOID.format(radius=9.998, x=x, pole=x - 9.998)
    (tmp_path / "a.step").write_text(edited("shapes/sphere.step", hollow, added=void))
    scene = mc.load(tmp_path / "a.step")
    assert "self-intersection" in faults(scene.parts[0].mesh)
    assert faults(scene) == rules
    assert rules or "tessellation" in {each.kind for each in mc.check(scene).findings}


@pytest.mark.parametrize(("z", "rules"), [("8.", set()), ("7.9", {"self-intersection"})])
def test_the_bodies_of_a_product_may_touch_but_not_overlap(tmp_path, z, rules):
    pytest.importorskip("cascadio")
    (tmp_path / "a.step").write_text(edited("multibody.step", (r",6\.5\)", f",{z})")))
    assert faults(tmp_path / "a.step") == rules


def test_slivers_of_ours_are_skipped_aloud():
    mesh = joined(square(high=(1, 1e-4)), [[2, 2, 2], [3, 3, 3], [5, 5, 5]])
    inspection = inspect(tessellated(mesh), "sliver-face", "degenerate-face")
    assert inspection.findings == ()
    assert ["meshclash made the triangles" in s.reason for s in inspection.skipped] == [True] * 2


@pytest.mark.parametrize("place", [lambda mesh: mesh, turned], ids=["on the axes", "rounded"])
@pytest.mark.parametrize(
    "other",
    [box([1, 0, 0], [2, 1, 1]), box([1, 0.2, 0], [2, 0.7, 3]), box([1, 1, 0], 2), box(1, 2)],
    ids=["face", "part of a face", "edge", "corner"],
)
def test_touching_bodies_are_only_noted(other, place):
    mesh = place(joined(CUBE, other))
    only = {
        "select": ["self-intersection", "duplicate-face", "nonmanifold-edge", "nonmanifold-vertex"]
    }
    assert faults(mesh, only) and not faults(tessellated(mesh), only)
    assert mc.check(tessellated(mesh), only).findings


@pytest.mark.parametrize(
    ("mesh", "rule"),
    [
        (joined(CUBE, box([0.9, 0, 0], [2, 1, 1])), "self-intersection"),
        (joined(ball(), box(0.3, 2)), "self-intersection"),
        (joined(CUBE, CUBE), "duplicate-face"),
        (joined(CUBE, square((1, 0), (2, 1))), "nonmanifold-edge"),
        (flipped(CUBE), "inside-out"),
        (flipped(CUBE, 0), "inconsistent-winding"),
        (of_triangles(triangles(CUBE)[1:]), "open-boundary"),
    ],
)
def test_what_the_chord_error_cannot_explain_stays(mesh, rule):
    assert rule in faults(tessellated(mesh, "0.01mm"))


@pytest.mark.parametrize(
    ("mesh", "rule"),
    [
        (nudged(CUBE, [0, 0.005, -0.005]), "open-boundary"),
        (flipped(box(0, [1, 1, 0.01])), "inside-out"),
        (box(0, [9, 9, 0.79]), "thin-wall"),
    ],
)
def test_a_fault_is_a_note_only_within_the_chord_error(mesh, rule):
    levels = [findings(tessellated(mesh, each), rule)[0].severity for each in ("0.01mm", "1um")]
    assert levels == ["note", "warning"]
