"""With no flag, `collide` gives the closed-form answers that `tests/cad/README.md` lists."""

import pytest

from workspace import TESTS

pytest.importorskip("cascadio")


def collide(workspace, names, *flags):
    return workspace.run("collide", *(TESTS / "cad" / name for name in names.split()), *flags)


@pytest.mark.parametrize(
    ("names", "parts", "depths_in_mm"),
    [
        ("multibody.step", 3, {"base rib": 1.5}),
        ("nested.step", 30, {"housing motor_flange": 1.2, "bed column": 2}),
        ("bracket_mm.step cover_mm.stl", 2, {"bracket cover": 0.8}),
        ("cover_mm.stl bracket_mm.step", 2, {"bracket cover": 0.8}),
        ("bracket_mm.step plate_inch.step", 2, {"bracket plate": 1.27}),
        ("external/top.step", 4, {"block table": 1}),
        ("intact.step", 3, {"key slab": 2}),
    ],
)
def test_the_overlaps_and_their_depths(workspace, names, parts, depths_in_mm):
    outcome = collide(workspace, names, "-f", "json")
    report = outcome.json
    assert (outcome.status, len(report["parts"])) == (1, parts)
    assert (report["units"], report["display_units"]) == ("m", "mm")
    found = {
        " ".join(sorted(path[-1].removesuffix("_mm") for path in c["paths"])): c["depth"] * 1000
        for c in report["clashes"]
        if c["kind"] != "touching" or c["caveat"]
    }
    assert found == pytest.approx(depths_in_mm, rel=0.02)


def test_an_engineer_reads_millimetres_and_the_assumed_unit(workspace):
    text = collide(workspace, "bracket_mm.step cover_mm.stl").out
    assert "overlapping  0.8 mm" in text
    assert "cover_mm.stl: it states no unit, and was taken to be in mm" in text
    assert "0.05 in" in collide(workspace, "plate_inch.step bracket_mm.step").out
    assert collide(workspace, "bracket_mm.step cover_mm.stl", "-t", "0.9mm").status == 0


def test_a_group_selects_its_subassembly(workspace):
    outcome = collide(workspace, "nested.step", "--parts", "gearbox", "-f", "json")
    faults = [c["paths"] for c in outcome.json["clashes"] if c["kind"] != "touching"]
    assert faults == [[["machine", "gearbox", "housing"], ["machine", "motor", "motor_flange"]]]


def test_a_file_that_has_lost_a_solid_does_not_pass(workspace):
    outcome = collide(workspace, "damaged.step")
    assert (outcome.status, "key" in outcome.out, "key" in outcome.err) == (2, True, True)
    assert workspace.run("check", TESTS / "cad" / "damaged.step").status == 1


@pytest.mark.parametrize("flag", ["--tolerance", "--clearance", "--chord-error"])
def test_a_bare_length_on_a_model_in_millimetres_is_noted(workspace, flag):
    def notes(*flags):
        return collide(workspace, "intact.step", flag, *flags, "-f", "json").json["notes"]

    (note,) = notes("0.2")
    assert (note["path"], note["lossy"]) == (flag, False)
    assert "in metres: 200 mm" in note["message"]
    assert notes("0.2mm") == notes("0.2", "--units", "mm") == []
