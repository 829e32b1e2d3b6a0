import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import meshclash as mc
from oracles.clips import Animated
from oracles.corpus import ROOT
from oracles.mechanisms import box, lidded_box

BOX = "box.meshclash.json"
ARM = ROOT / "meshes" / "arm.urdf"
WIRE = mc.Part("wire", box([40, -10, 70], [40.1, 70, 70.1]))
# The lid's top face, 1 from the axis, meets the wire's edge at (40.1, 70).
STRIKE = math.degrees(math.atan2(70, 40.1) - math.asin(1 / math.hypot(40.1, 70)))
HINGE = "--hinge", "lid", "--point", 0, 0, 0, "--axis", 0, -1, 0


def motion(workspace, scene, *flags):
    mc.save(scene, BOX)
    outcome = workspace.run("motion", BOX, *flags, "-f", "json")
    assert outcome.status == (0 if outcome.json["passed"] else 1)
    return outcome.json


def faults(report):
    return [(clash["kind"], clash["a"], clash["b"]) for clash in report["clashes"]]


def without_joints(scene):
    return mc.Scene(scene.parts, units=scene.units)


@pytest.mark.parametrize("flag", ["hinge=0:90deg", "hinge=30:90deg", "hinge=0:1.5", "hinge"])
def test_a_range_finds_the_thin_wire(workspace, flag):
    report = motion(workspace, lidded_box(WIRE), "--joint", flag)
    assert faults(report) == [("contact", "lid", "wire")]
    (clash,) = report["clashes"]
    assert clash["position"] == pytest.approx(STRIKE, abs=1e-4)
    assert clash["configuration"] == {"hinge": pytest.approx(math.radians(STRIKE), abs=1e-5)}
    assert clash["point"][::2] == pytest.approx([40.1, 70], abs=1e-3)
    assert (report["least_clearance"]["distance"], report["sampled"]) == (0, False)


def test_a_hinge_on_the_spot(workspace):
    mc.save(without_joints(lidded_box(WIRE)), BOX)
    outcome = workspace.run("motion", BOX, *HINGE, "--range", "0:90deg")
    assert outcome.status == 1
    assert outcome.out.endswith(f"lid and wire come into contact at {STRIKE:.6g}deg.\n")


def test_a_slide_on_the_spot_rides_on_the_joint_that_moves_its_part(workspace):
    slide = "--slide", "lid", "--axis", 0, 0, 1, "--range", "0:10cm"
    (level,) = motion(workspace, lidded_box(WIRE), *slide)["clashes"]
    assert level["position"] == pytest.approx(69, abs=1e-3)
    (tilted,) = motion(workspace, lidded_box(WIRE), *slide, "--joint", "hinge=30deg")["clashes"]
    assert tilted["position"] == pytest.approx(70 * 3**0.5 / 2 - 40.1 / 2 - 1, abs=1e-3)


def test_a_clear_range_gives_the_least_clearance(workspace):
    report = motion(workspace, lidded_box(WIRE), "--joint", "hinge=0:55deg", "--parts", "wire")
    least, angle = report["least_clearance"], math.radians(55)
    gap = 70 * math.cos(angle) - 40.1 * math.sin(angle)
    assert report["passed"]
    assert least["lower_bound"] <= gap - 1 == pytest.approx(least["distance"])
    assert least["position"] == pytest.approx(55)


def test_clearance_fails_where_the_gap_falls_to_it(workspace):
    flags = "--joint", "hinge=0:55deg", "--ignore", "base,lid", "--clearance"
    assert motion(workspace, lidded_box(WIRE), *flags, "6mm")["passed"]
    (near,) = motion(workspace, lidded_box(WIRE), *flags, "1cm")["clashes"]
    angle = math.degrees(math.atan2(70, 40.1) - math.asin(11 / math.hypot(40.1, 70)))
    assert (near["kind"], near["position"]) == ("near", pytest.approx(angle, abs=1e-3))


def test_each_pair_has_its_first_contact(workspace):
    scene = lidded_box(WIRE, mc.Part("shelf", box([-10, 0, 90], [10, 60, 95])))
    report = motion(workspace, scene, "--joint", "hinge")
    assert faults(report) == [("contact", "lid", "wire"), ("contact", "lid", "shelf")]


def test_a_resting_lid_passes_but_not_in_silence(workspace):
    report = motion(workspace, lidded_box(gap=0), "--joint", "hinge=0:45deg")
    assert (report["passed"], report["sampled"]) == (True, True)
    assert [(m["a"], m["b"], m["parted"]) for m in report["meeting_at_start"]] == [
        ("base", "lid", None)
    ]
    text = workspace.run("motion", BOX, "--joint", "hinge=0:45deg").out
    assert "base and lid meet at the start" in text
    assert "Proved" not in text


@pytest.mark.parametrize("end", [-0.5, -1000])
def test_a_resting_lid_that_is_driven_into_its_box_fails(workspace, end):
    flags = "--slide", "lid", "--axis", 0, 0, 1, "--range", f"0:{end}"
    (clash,) = motion(workspace, without_joints(lidded_box(gap=0)), *flags)["clashes"]
    assert clash["kind"] in ("overlapping", "enclosed")
    assert -0.01 < clash["position"] < 0


def test_the_proof_takes_over_once_a_resting_pair_has_parted(workspace):
    base, lid = lidded_box(gap=0)
    vertices = np.vstack([base.mesh.vertices, WIRE.mesh.vertices])
    wired = mc.Mesh(vertices, np.vstack([base.mesh.faces, WIRE.mesh.faces + 8]))
    flags = "--slide", "lid", "--axis", 0, 0, 1, "--range", "0:1000"
    report = motion(workspace, mc.Scene([mc.Part("base", wired), lid]), *flags)
    assert faults(report) == [("contact", "base", "lid")]
    assert report["clashes"][0]["position"] == pytest.approx(69, abs=1e-3)
    assert report["meeting_at_start"][0]["parted"]["position"] < 0.01


@pytest.mark.parametrize("flipped", [slice(0), slice(None), slice(None, None, 2)])
@pytest.mark.parametrize(("height", "stopped"), [(4, True), (-1, False)])
def test_a_drawer_on_its_rail_meets_a_stop_between_samples(workspace, flipped, height, stopped):
    rail, stop = box([0, 0, -5], [600, 10, 0]), box([103.5, 4, -6], [103.6, 5, height])
    vertices = np.vstack([rail.vertices, stop.vertices])
    frame = mc.Mesh(vertices, np.vstack([rail.faces, stop.faces + 8]))
    drawer = box([0, 0, 0], [1, 10, 10])
    faces = drawer.faces.copy()
    faces[flipped] = faces[flipped, ::-1]
    scene = mc.Scene([mc.Part("frame", frame), mc.Part("drawer", mc.Mesh(drawer.vertices, faces))])
    report = motion(workspace, scene, "--slide", "drawer", "--axis", 1, 0, 0, "--range", "0:500")
    positions = [clash["position"] for clash in report["clashes"]]
    assert positions == pytest.approx([102.5] * stopped, abs=1e-3)


def test_a_pass_names_the_kinds_of_pairs_that_were_left_out(workspace):
    def left_out(*arguments):
        lines = workspace.run("motion", *arguments).out.splitlines()
        return [line.split()[0] for line in lines if "were not checked" in line]

    for obstacles, kinds in [((), []), ((WIRE,), ["Parts"])]:
        mc.save(lidded_box(*obstacles), BOX)
        assert left_out(BOX, "--joint", "hinge=0:5deg") == kinds
    assert "Links" in left_out(ARM, "--joint", "waist=0:5deg")


def test_links_that_share_a_joint_are_checked_on_request(workspace):
    scene = without_joints(lidded_box())
    scene.add_joint(mc.Joint("hinge", "revolute", moves="lid", mounted_on="base", axis=[0, 1, 0]))
    report = motion(workspace, scene, "--joint", "hinge=0:5deg", "--related")
    assert faults(report) == [("contact", "base", "lid")]
    assert "--related" in workspace.run("motion", BOX, "--joint", "hinge=0:5deg").err


def test_a_clip_leaves_out_the_related_pairs_that_collide_does(workspace):
    flags = ARM, ARM.with_name("opening_box.glb"), "--clip", "open", "--rate", 1
    links = "--parts", "turret", "--against", "upper_arm"
    assert workspace.run("motion", *flags, *links).status == 0
    assert workspace.run("motion", *flags, *links, "--related").status == 1
    assert "takes one value" in workspace.run("motion", *flags, "--joint", "waist=0:1").err


def test_the_verdict_is_shown_when_the_report_goes_to_a_file(workspace):
    mc.save(lidded_box(WIRE), BOX)
    outcome = workspace.run("motion", BOX, "--joint", "hinge", "-o", "motion.json")
    assert "Failed: 1 clash. The report is in motion.json" in outcome.err


def test_an_overlap_at_the_start_fails(workspace):
    report = motion(workspace, lidded_box(WIRE), "--joint", "hinge=60:90deg")
    assert faults(report) == [("overlapping", "lid", "wire")]
    assert report["clashes"][0]["t"] == 0


def test_a_waypoint_within_the_tolerance_hides_no_contact(workspace):
    workspace.write("path.csv", f"hinge (deg)\n0\n{STRIKE - 2e-4}\n90\n")
    report = motion(workspace, lidded_box(WIRE), "--path", "path.csv")
    assert faults(report) == [("contact", "lid", "wire")]
    assert report["clashes"][0]["t"] == pytest.approx(1, abs=1e-4)


def test_the_least_clearance_of_a_path_can_lie_between_all_samples(workspace):
    angles = np.full(1000, 10.0) + np.arange(1000) % 2
    angles[[302, 700]] = 54, 55
    workspace.write("path.csv", "hinge (deg)\n" + "\n".join(map(str, angles)))
    report = motion(workspace, lidded_box(WIRE), "--path", "path.csv", "--parts", "wire")
    least = report["least_clearance"]
    assert (least["position"], round(least["distance"], 1)) == (701, 6.3)


def test_a_value_beyond_a_limit_is_used_and_noted(workspace):
    report = motion(workspace, lidded_box(), "--joint", "hinge=0:150deg")
    assert "150deg, beyond its upper limit" in report["notes"][0]["message"]


def test_lost_geometry_never_passes(workspace):
    shutil.copy(ARM, ".")
    for flags in (["--joint", "waist"], ["--matrix", "-o", "arm.srdf"]):
        outcome = workspace.run("motion", "arm.urdf", *flags)
        assert (outcome.status, "upper_arm.stl" in outcome.err) == (2, True)
        assert not Path("arm.srdf").exists()


def test_the_page_plots_the_clearance_and_pictures_the_contact(workspace):
    mc.save(lidded_box(mc.Part("<b>wire", WIRE.mesh)), BOX)
    page = workspace.run("motion", BOX, "--joint", "hinge=0:90deg", "-f", "html").out
    assert "<b>wire" not in page
    assert page.count('src="data:image/') == 1
    chart = etree.fromstring(re.search("<svg viewBox.*?</svg>", page)[0])
    assert "lid and <b>wire" in chart.itertext()
    ticks = {text.text: float(text.get("x")) for text in chart.iter("text")}
    share = (float(chart.find("circle").get("cx")) - ticks["0"]) / (ticks["80"] - ticks["0"])
    assert 80 * share == pytest.approx(STRIKE, abs=0.02)


def test_a_clip_says_when_parts_clash_and_that_it_was_sampled(workspace):
    model = Animated(mover={}, post={})
    file = model.channel(0, "translation", [0, 2], [[-8, 0, 0], [8, 0, 0]]).saved(Path())
    width = np.ptp(mc.load(file)["post"].bounds[:, 0])
    outcome = workspace.run("motion", file, "--clip", "move", "--rate", 12, "-f", "json")
    (clash,) = outcome.json["clashes"]
    assert (outcome.status, outcome.json["sampled"], outcome.json["rate"]) == (1, True, 12)
    assert clash["t"] == pytest.approx(1 - width / 8, abs=1e-3)
    assert clash["until"]["t"] == pytest.approx(1 + width / 8, abs=1e-3)
    assert "mover and post overlap at" in workspace.run("motion", file, "--clip", "move").out
    passing = workspace.run("motion", file, "--clip", "move", "--ignore", "mover,post")
    assert (passing.status, "at 30 frames a second" in passing.out) == (0, True)
    assert "<circle" in workspace.run("motion", file, "--clip", "move", "-f", "html").out
    assert "--clip and one of move" in workspace.run("motion", file).err


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ([], "--joint NAME=FROM:TO for any of hinge"),
        (["--joint", "hing=0:1"], "did you mean 'hinge'?"),
        (["--joint", "hinge=0:nan"], "--joint hinge: 'nan' is not an angle"),
        (["--joint", "hinge=0:1:2"], "a range is FROM:TO"),
        (["--joint", "hinge=1"], "nothing moves"),
        (["--joint", "hinge", "--parts", "lids"], "did you mean 'lid'?"),
        (["--joint", "hinge", "--ignore", "*,*"], "there is nothing to check"),
        (["--joint", "hinge", "--range", "0:1"], "--range goes with --hinge or --slide"),
        (["--joint", "hinge", "-f", "sarif"], "cannot show the result of motion"),
        (["--hinge", "lid", "--range", "0:1"], "--hinge needs --point and --axis"),
        (["--slide", "lid", "--axis", 0, 0, 0, "--range", "0:1"], "its axis is zero"),
        (["--slide", "top", "--axis", 0, 0, 1, "--range", "0:1"], "no part named 'top'"),
        ([*HINGE, "--range", "90deg"], "--range: it takes FROM:TO"),
        ([*HINGE, "--range", "0:1", "--point", 1e4, 0, 0], "give --point a unit"),
        (["--path", "absent.csv"], "absent.csv: No such file"),
        (["-o", "box.srdf"], "needs --matrix"),
        (["--joint", "hinge", "--ignore", "lid", "wire"], "--ignore takes two names"),
        (["--path", "absent.csv", "--matrix"], "not both"),
        (["--matrix", "--clearance", "1"], "it takes only --samples"),
    ],
)
def test_bad_flags_are_explained(workspace, flags, error):
    mc.save(lidded_box(WIRE), BOX)
    outcome = workspace.run("motion", BOX, *flags)
    assert (outcome.status, outcome.out) == (2, "")
    assert error in outcome.err


def test_a_contact_with_the_floor_is_shown_at_height_zero(workspace):
    cell = ARM.with_name("cell.3mf")
    outcome = workspace.run("motion", ARM, cell, "--joint", "shoulder=0:1.7")
    assert re.search(r"and table, at \(\S+, \S+, 0\) m", outcome.out), outcome.out


def test_the_matrix_is_read_back(workspace):
    outcome = workspace.run("motion", ARM, "--matrix", "-o", "arm.srdf", "-f", "json")
    entries = outcome.json["pairs"]
    disabled = {frozenset((e["a"], e["b"])) for e in entries if e["verdict"] != "sometimes"}
    assert 0 < len(disabled) < len(entries) == 21
    assert mc.load(ARM, "arm.srdf").ignored == disabled
    assert workspace.run("motion", ARM, "--matrix", "--samples", 9, "-o", "arm.srdf").status == 0


def test_the_matrix_replaces_no_srdf_from_elsewhere(workspace):
    theirs = workspace.write("arm.srdf", '<robot name="arm"><group name="hand"/></robot>')
    outcome = workspace.run("motion", ARM, "--matrix", "-o", theirs)
    assert (outcome.status, "<group" in theirs.read_text()) == (2, True)
