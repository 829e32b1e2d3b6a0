"""The constructed files against their closed-form answers."""

import numpy as np
import pytest

import meshclash as mc
from oracles.formats.cad import CAD, TRUTH, bounds_mm, edited, losses

WHOLE = [name for name, truth in TRUTH.items() if name.endswith(".step") and "lost" not in truth]


def overlaps_mm(scene, tolerance_mm):
    clashes = scene.clashes(tolerance_mm / 1000)
    return {
        frozenset((each.a, each.b)): each.depth * 1000
        for each in clashes
        if each.depth * 1000 > tolerance_mm
    }


def expected_mm(overlaps, error):
    depths = {frozenset((each["a"], each["b"])): each["depth_mm"] for each in overlaps}
    return pytest.approx(depths, rel=0.02, abs=error)


@pytest.mark.parametrize("name", WHOLE)
def test_parts_meshes_paths_and_bounds(name):
    truth, scene = TRUTH[name], mc.load(CAD / name, split=True)
    assert ["/".join(part.path) for part in scene] == truth["paths"]
    assert (len(scene), len({part.mesh for part in scene})) == (truth["parts"], truth["meshes"])
    assert bounds_mm(*scene) == pytest.approx(np.array(truth["bounds_mm"]), abs=0.01)
    assert (scene.units, scene.display_units, scene.up) == ("m", truth["unit"], None)
    assert not scene.notes
    for paths in truth.get("instances", {}).values():
        assert len({part.mesh for part in scene if "/".join(part.path) in paths}) == 1


@pytest.mark.parametrize("name", [name for name in WHOLE if name != "fits.step"])
def test_overlaps(name):
    scene = mc.load(CAD / name, split=True)
    assert overlaps_mm(scene, 0.025) == expected_mm(TRUTH[name]["overlaps"], 0.01)


@pytest.mark.parametrize("name", [name for name in TRUTH if "loaded_with" in TRUTH[name]])
def test_overlaps_with_a_file_in_another_unit(name):
    together = TRUTH[name]["loaded_with"]
    scene = mc.load(CAD / together["file"], CAD / name)
    assert overlaps_mm(scene, 0.025) == expected_mm(together["overlaps"], 0.01)


def test_a_fine_chord_error_tells_the_fits_apart():
    scene = mc.load(CAD / "fits.step", chord_error="0.002mm")
    assert overlaps_mm(scene, 0.005) == expected_mm(TRUTH["fits.step"]["overlaps"], 0.004)
    near = {each.a: each for each in scene.clashes(5e-6, 3e-5, parts="shaft_*")}
    for diameter in (10, 80):
        assert near[f"hub_{diameter}_nominal"].gap == 0
        assert near[f"hub_{diameter}_clearance"].gap == pytest.approx(2e-5, abs=4e-6)


def test_a_lost_solid_is_named_and_the_rest_is_read():
    scene = mc.load(CAD / "damaged.step", split=True)
    assert [part.name for part in scene] == ["slab", "peg"]
    assert losses(scene) == ["the body #210 of 'key' is missing: #211 is missing"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("solid a", "not a STEP file"),
        ("ISO-10303-21;\nHEADER;", "truncated"),
        ("ISO-10303-21;DATA;#1=POINT(((;ENDSEC;END-ISO-10303-21;", "no shape"),
    ],
)
def test_a_file_without_shapes_is_refused_and_nothing_is_printed(load, capfd, text, cause):
    with pytest.raises(mc.LoadError, match=cause):
        load(text)
    assert capfd.readouterr() == ("", "")


def test_a_lone_product_without_a_name_keeps_the_name_that_stored_files_use(load):
    assert "node 0" in load(edited("multibody.step", ("'mount','mount'", "'',''")))
