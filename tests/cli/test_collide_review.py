"""Clashes over revisions: baselines, round fits, and the reports that hand clashes over."""

import csv
import json
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import meshclash as mc
from meshclash.plugins import ClashResult
from oracles.assemblies import CUBE, box, moved
from oracles.buildings import Building
from workspace import TESTS

STORED = TESTS / "stored" / "clash-baseline-1.json"
WITH = ("--baseline", "clashes.json")


def review(workspace, *arguments):
    """The exit code, the status of each clash, and the resolved pairs."""
    outcome = workspace.run("collide", *arguments, "-f", "json")
    clashes, resolved = (outcome.json[key] for key in ("clashes", "resolved"))
    statuses = {" ".join(sorted((c["a"], c["b"]))): c["status"] for c in clashes if c["status"]}
    return outcome.status, statuses, [f"{each['a']} {each['b']}" for each in resolved]


def revision(letter):
    pytest.importorskip("cascadio")
    return shutil.copy(TESTS / "cad" / f"rev_{letter}.step", "clamp.step")


def tin(workspace, depth=0.1, shift=0.0):
    parts = {"tin": box((0, 0, 0), (1, 1, 1)), "lid": box((0, 0, 1 - depth), (1, 1, 2))}
    order = reversed(parts) if shift else parts
    return workspace.model("tin.obj", **{name: moved(parts[name], shift) for name in order})


def test_the_clamp_through_its_three_revisions(workspace):
    accept = ("--accept", "body,dowel", "--reason", "press fit")
    first = review(workspace, revision("a"), *WITH, *accept)
    assert first == (1, {"body cap": "new", "body dowel": "accepted"}, [])
    assert review(workspace, "clamp.step", *WITH, "--update-baseline")[0] == 0
    second = review(workspace, revision("b"), *WITH)
    assert second == (1, {"body sensor": "new", "body dowel": "accepted"}, ["body cap"])
    third = review(workspace, revision("c"), *WITH)
    assert third[:2] == (1, {"body sensor": "new", "body dowel": "worse"})


def test_a_fine_tessellation_tells_the_three_fits_apart(workspace):
    pytest.importorskip("cascadio")
    flags = ("--chord-error=0.005mm", "--tolerance=0.012mm", "--clearance=0.03mm", "--parts=hub*")
    report = workspace.run("collide", TESTS / "cad" / "fits.step", *flags, "-f", "json").json
    kinds = {"nominal": "touching", "clearance": "near", "interference": "overlapping"}
    expected = {f"hub_{size}_{fit}": kind for size in (10, 80) for fit, kind in kinds.items()}
    assert {clash["a"]: clash["kind"] for clash in report["clashes"]} == expected


def test_allowing_facets_does_not_allow_an_interference(workspace):
    pytest.importorskip("cascadio")
    status, statuses, _ = review(workspace, TESTS / "cad" / "fits.step", "--allow-facets")
    assert (status, statuses["ball seat"]) == (1, "accepted")
    failing = [pair.split()[0] for pair in statuses if statuses[pair] == "new"]
    assert sorted(failing) == ["hub_10_interference", "hub_80_interference"]


def test_the_stored_baseline_is_still_read_and_written(workspace):
    workspace.run("collide", tin(workspace), *WITH, "--accept", "t*,lid", "--reason", "snap fit")
    assert Path("clashes.json").read_text() == STORED.read_text()
    assert review(workspace, "tin.obj", "--baseline", STORED) == (0, {"lid tin": "accepted"}, [])


@pytest.mark.parametrize(
    ("change", "status"),
    [({"shift": 64.0}, "accepted"), ({"depth": 0.109}, "accepted"), ({"depth": 0.112}, "worse")],
)
def test_only_a_depth_that_grows_by_a_tenth_is_worse(workspace, change, status):
    outcome = review(workspace, tin(workspace, **change), "--baseline", STORED)
    assert outcome == (int(status == "worse"), {"lid tin": status}, [])


def test_a_pair_that_was_not_looked_for_is_not_resolved(workspace):
    shutil.copy(STORED, "clashes.json")
    assert review(workspace, tin(workspace), *WITH, "--ignore", "tin,lid") == (0, {}, [])
    assert review(workspace, tin(workspace, depth=0), *WITH) == (0, {}, ["lid tin"])
    review(workspace, "tin.obj", *WITH, "--update-baseline")
    assert json.loads(Path("clashes.json").read_text())["accepted"] == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (WITH, "there is no such baseline"),
        ((*WITH, "--accept", "tin,lid"), "--accept needs --reason"),
        ((*WITH, "--accept", "tin,cup", "--reason", "x"), "cup"),
        ((*WITH, "--accept", "tin", "lid", "--reason", "x"), "--accept takes two names"),
        (("--update-baseline",), "needs --baseline FILE"),
        (("--baseline", STORED.with_name("baseline-2.json")), "it is a baseline of check"),
    ],
)
def test_a_mistake_is_named_and_no_baseline_is_written(workspace, flags, message):
    outcome = workspace.run("collide", tin(workspace), *flags)
    assert (outcome.status, message in outcome.err, Path("clashes.json").exists()) == (2, 1, 0)


def test_csv_has_a_row_for_each_clash_and_the_terminal_gets_the_verdict(workspace):
    workspace.model(
        "a.obj", **{"=1+1": box((0, 0, 0), (2, 2, 2)), "b": box((1.5, 0, 0), (3, 2, 2))}
    )
    outcome = workspace.run("collide", "a.obj", "-o", "r.csv")
    assert outcome == (1, "", "Failed: 1 clash. The report is in r.csv\n")
    (row,) = csv.DictReader(Path("r.csv").read_text().splitlines())
    assert (row["a"], float(row["depth"]), float(row["volume"])) == ("'=1+1", 0.5, 2)


@pytest.mark.parametrize("report", ["text", "json", "html", "csv", "bcf"])
def test_every_report_states_its_options(workspace, report):
    workspace.run("collide", tin(workspace), "--tolerance", "0.0123", "-f", report, "-o", "r")
    text = Path("r").read_bytes()
    if report == "bcf":
        with zipfile.ZipFile("r") as archive:
            text = b"".join(map(archive.read, archive.namelist()))
    assert b"0.0123" in text


@pytest.mark.parametrize(("depth", "volume"), [(0.1, "0.1 m³"), (0.0005, "500,000 mm³")])
def test_a_small_volume_is_shown_in_a_small_unit(workspace, depth, volume):
    outcome = workspace.run("collide", tin(workspace, depth), "--assume-units", "m", "--verbose")
    assert f"They share {volume}." in outcome.out


def documents(path, ending):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(ending)]
        return [ElementTree.fromstring(archive.read(name)) for name in names]


def test_bcf_hands_over_what_is_not_accepted_and_looks_at_it(workspace):
    pytest.importorskip("ifcopenshell")
    site = (500_000_000, 5_400_000_000, 0)
    structure, services = Building(site=site), Building(site=site, ids="B")
    structure.element("WALL", "Wall", structure.box(4000, 200, 3000))
    for name, x in (("Sleeved", 1000), ("Stray", 3000)):
        services.element("DUCTSEGMENT", name, services.box(100, 1000, 100), at=(x, -400, 2000))
    files = structure.save("a.ifc"), services.save("b.ifc")
    accept = ("--accept", "Sleeved,class=IfcWall", "--reason", "sleeved")
    workspace.run("collide", *files, *WITH, *accept, "-o", "open.bcf")
    (view,) = documents("open.bcf", ".bcfv")
    scene = mc.load(*files)
    selected = {each.get("IfcGuid") for each in view.find("Components/Selection")}
    assert selected == {scene[name].metadata["id"] for name in ("Wall", "Stray")}
    eye, direction = (
        [float(axis.text) for axis in view.find(f"PerspectiveCamera/{tag}")]
        for tag in ("CameraViewPoint", "CameraDirection")
    )
    to_clash = np.subtract((500_003.05, 5_400_000.1, 2.05), eye)
    assert np.linalg.norm(np.cross(to_clash, direction)) < 0.06 < to_clash @ direction
    workspace.run("collide", *files, *WITH, "--verbose", "-o", "all.bcf")
    topics = [each.find("Topic") for each in documents("all.bcf", "markup.bcf")]
    assert [topic.get("TopicStatus") for topic in topics] == ["Open", "Closed"]
    assert topics[0].get("Guid") == documents("open.bcf", "markup.bcf")[0].find("Topic").get("Guid")


def test_a_notebook_gets_tables_in_which_names_stay_text():
    scene = mc.Scene([mc.Part("<i>", moved(CUBE, 0)), mc.Part("lid", moved(CUBE, 0.5))])
    (clash,) = clashes = scene.clashes()
    for shown in (clash, ClashResult(paths=(), scene=scene, clashes=clashes)):
        table = shown._repr_html_()
        assert ("overlapping" in table, "&lt;i&gt;" in table, "<i>" in table) == (1, 1, 0)


def sarif(workspace, *arguments):
    (run,) = workspace.run("collide", *arguments, "-f", "sarif").json["runs"]
    return run


def uris(locations):
    return [each["physicalLocation"]["artifactLocation"]["uri"] for each in locations]


def test_sarif_has_the_clashes_that_fail_and_keeps_their_fingerprints(workspace):
    run = sarif(workspace, tin(workspace))
    (new,) = run["results"]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [new["ruleId"]]
    assert (new["ruleId"], uris(new["locations"])) == ("clash-overlapping", ["tin.obj"])
    assert new["properties"]["depth"] == pytest.approx(0.1)
    workspace.run("collide", "tin.obj", *WITH, "--accept", "tin,lid", "--reason", "snap fit")
    assert sarif(workspace, "tin.obj", *WITH)["results"] == []
    (worse,) = sarif(workspace, tin(workspace, depth=0.3, shift=5.0), *WITH)["results"]
    assert "snap fit" in worse["message"]["text"]
    assert worse["partialFingerprints"] == new["partialFingerprints"]


def test_sarif_names_both_files_of_a_clash_and_a_file_that_was_not_read(workspace):
    workspace.model("a b.obj", box((0, 0, 0), (1, 1, 1)))
    workspace.model("c.obj", box((0, 0, 0.9), (1, 1, 2)))
    workspace.write("bad.obj", "v 1")
    run = sarif(workspace, "c.obj", "a b.obj", "bad.obj")
    ((result,), (invocation,)) = run["results"], run["invocations"]
    assert uris(result["locations"] + result["relatedLocations"]) == ["a%20b.obj", "c.obj"]
    errors = [n for n in invocation["toolExecutionNotifications"] if n["level"] == "error"]
    assert [uris(each["locations"]) for each in errors] == [["bad.obj"]]
    assert not invocation["executionSuccessful"]
