"""The flags of loading, and how every command shows notes, units and places."""

import json
import re
import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import meshclash as mc
from meshclash.plugins import LoadOptions
from oracles.assemblies import CUBE, box, moved
from workspace import CLEAN, TESTS

RAY = ("--origin", 0.2, 0.2, 5, "--direction", 0, 0, -1)
SHELF = TESTS / "stored" / "unsplit-1" / "shelf.obj"


def pairs(outcome):
    return {(c["a"], c["b"]) for c in outcome.json["clashes"] if c["kind"] != "touching"}


@pytest.fixture
def traps(workspace):
    workspace.install()
    for name in ("lose", "assume", "need_extra"):
        workspace.write(f"{name}.trap", name)
    return workspace


@pytest.mark.parametrize("command", ["collide", "motion", "view"])
def test_a_folder_is_refused_with_advice(workspace, command):
    outcome = workspace.run(command, ".")
    assert (outcome.status, "it is a folder; name a model in it" in outcome.err) == (2, True)


@pytest.mark.parametrize("command", ["check", "collide", "pick", "view"])
def test_every_option_of_load_is_a_flag(workspace, command):
    help = workspace.run(command, "--help").out
    assert all(f"--{each.name.replace('_', '-')} " in help for each in fields(LoadOptions))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--assume-units=cubits", "--assume-units: unknown unit 'cubits'"),
        ("--chord-error=0", "--chord-error: it must be a length above 0"),
        ("--geometry=both", "--geometry must be 'collision' or 'visual'"),
    ],
)
def test_a_bad_flag_is_named(workspace, flag, message):
    outcome = workspace.run("check", "absent.obj", flag)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_collide_splits_and_pick_does_not(workspace):
    def collide(*flags):
        return pairs(workspace.run("collide", SHELF, "-f", "json", *flags))

    inner = {("board", "post"), ("left", "right")}
    assert collide() == inner | {("board", "crate"), ("peg", "crate")}
    assert collide("--no-split") == {("shelf", "crate")}
    assert collide("--ignore", "shelf,crate") == inner
    assert collide("--parts", "rack/*") == {("left", "right")}
    for flags, path in (([], ["shelf"]), (["--split"], ["shelf", "board"])):
        assert workspace.run("pick", SHELF, *RAY, "-f", "json", *flags).json["hit"]["path"] == path


def test_a_length_with_a_unit_needs_the_unit_of_the_file(workspace):
    workspace.model("a.obj", tin=CUBE, lid=moved(CUBE, (0, 0, 0.75)))
    refused = workspace.run("collide", "a.obj", "-t", "3mm")
    assert refused.status == 2
    assert "--assume-units" in refused.err
    assert workspace.run("collide", "a.obj", "-t", "3mm", "--assume-units", "cm").status == 0
    assert workspace.run("collide", "a.obj", "-t", "2mm", "--assume-units", "cm").status == 1


def test_people_read_the_display_unit_and_json_has_the_unit_of_the_scene(workspace):
    workspace.model("a.obj", tin=CUBE, lid=moved(CUBE, 0.75))
    flags = ("a.obj", "--assume-units", "in", "--units", "mm")
    report = workspace.run("collide", *flags, "-f", "json").json
    assert (report["units"], report["display_units"]) == ("mm", "in")
    assert report["clashes"][0]["depth"] == pytest.approx(6.35)
    assert report["clashes"][0]["paths"] == [["tin"], ["lid"]]
    for command in (["collide"], ["check", "--select", "part-clash"]):
        for format in ("text", "html"):
            text = workspace.run(*command, *flags, "-f", format).out
            assert "0.25 in" in text
            assert "at (0.875, 0.875, 0.875) in" in text
    assert "(0.00787402, 0.00787402, 0) in" in (
        workspace.run("pick", *flags, "--origin", 0.2, 0.2, -1, "--direction", 0, 0, 1).out
    )


@pytest.mark.parametrize("command", [["collide"], ["check", "--select", "part-clash"]])
def test_a_place_at_map_coordinates_keeps_its_digits(workspace, command):
    site = np.array([500_123.456, 5_000_765.432, 210.987])
    workspace.model("site.obj", a=box(site, site + 10), b=box(site + 8, site + 18))
    place = re.search(r"\((\S+), (\S+), (\S+)\)", workspace.run(*command, "site.obj").out)
    assert np.array(place.groups(), float) == pytest.approx(site + 9, abs=0.01)


@pytest.mark.parametrize(
    ("command", "formats"),
    [
        (["check"], ["text", "json", "html", "junit", "sarif", "github"]),
        (["check", "--select", "size"], ["text", "json", "html", "junit", "sarif", "github"]),
        (["collide"], ["text", "json", "html", "sarif"]),
        (["pick", *RAY], ["text", "json"]),
    ],
)
def test_every_report_shows_the_notes(traps, command, formats):
    for format in formats:
        assumed = traps.run(*command, "assume.trap", "-f", format)
        assert (assumed.status, "the lid was taken to be shut" in assumed.out) == (0, True)
        lost = traps.run(*command, "lose.trap", "-f", format)
        assert lost.status == (1 if command[0] == "check" else 2)
        assert "the lid is missing" in lost.out


def test_collide_judges_the_rest_of_a_file_that_lost_geometry(traps):
    traps.model("a.obj", moved(CUBE, 0.1))
    outcome = traps.run("collide", "lose.trap", "a.obj", "-f", "json")
    assert (outcome.status, pairs(outcome)) == (2, {("lose", "body")})
    note = {"path": "lose.trap", "message": "the lid is missing", "lossy": True}
    assert (outcome.json["notes"], outcome.json["passed"]) == ([note], False)
    assert outcome.err == "error: lose.trap: the lid is missing\n"
    assert "Not everything could be read. No clashes in" in traps.run("collide", "lose.trap").out
    assert "note: assume.trap: the lid" in traps.run("collide", "assume.trap", "-o", "r.html").err


@pytest.mark.parametrize(
    "flags",
    [
        *(f"--profile {name}" for name in ("default", "game", "print", "physics")),
        "--ignore reader-note",
        "--config quiet.toml",
        "--baseline new.json --update-baseline",
        "--baseline forged.json",
    ],
)
def test_nothing_lets_lost_geometry_pass_a_check(traps, flags):
    traps.write("quiet.toml", 'rules.reader-note = "note"')
    entry = {"rule": "reader-note", "kind": "the lid is missing", "parts": [], "count": 1}
    files = {"lose.trap": [entry | {"severity": "error"}]}
    traps.write(
        "forged.json", json.dumps({"format": "meshclash-baseline", "version": 1, "files": files})
    )
    outcome = traps.check("lose.trap", *flags.split())
    found = [f for f in outcome.files["lose.trap"]["findings"] if f["rule"] == "reader-note"]
    assert (outcome.status, [f["severity"] for f in found]) == (1, ["error"])


@pytest.mark.parametrize("name", ["lose.trap", "assume.trap"])
def test_a_loaded_scene_is_checked_with_its_notes(traps, name):
    assert mc.check(mc.load(name)).findings == mc.check(name).findings != []


def test_a_file_whose_extra_is_absent_is_not_checked_and_does_not_pass(traps):
    traps.model("art/a.obj", CLEAN)
    shutil.move("need_extra.trap", "art")
    outcome = traps.check("art")
    assert (outcome.status, outcome.json["passed"]) == (2, False)
    error = outcome.files["art/need_extra.trap"]["error"]
    assert re.search(r'not checked.* -m pip install "distributed', error)


def test_a_file_without_faces_by_design_passes_a_check(workspace):
    clip = {"asset": {"version": "2.0"}, "nodes": [{"name": "hips"}], "scenes": [{"nodes": [0]}]}
    clip["accessors"] = [
        {"componentType": 5126, "count": 1, "type": kind} for kind in ("SCALAR", "VEC3")
    ]
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    clip["animations"] = [{"samplers": [{"input": 0, "output": 1}], "channels": [channel]}]
    workspace.write("hero/jump.gltf", json.dumps(clip))
    workspace.model("hero/body.obj", CLEAN)
    for profile in ("default", "game", "print", "physics"):
        assert workspace.run("check", "hero", "-p", profile, "-o", "r.html").status == 0
    assert workspace.run("collide", "hero/jump.gltf", "hero/body.obj").status == 0
    alone = workspace.run("collide", "hero/jump.gltf")
    assert (alone.status, "it holds no parts" in alone.err) == (2, True)


def test_the_config_sets_the_options_and_a_flag_wins_in_a_worker(workspace):
    for name in ("a.obj", "imperial/a.obj"):
        workspace.model(name, CLEAN)
    override = '[[overrides]]\npaths = ["imperial/"]\nassume-units = "in"'
    Path("meshclash.toml").write_text(f'assume-units = "mm"\nweld-tolerance = "1um"\n{override}')

    def units(*flags, **how):
        return [file["units"] for file in workspace.check(".", *flags, **how).json["files"]]

    assert units() == ["mm", "in"]
    assert units("--assume-units", "cm", "-j", 1, workers=True) == ["cm", "cm"]


def test_a_rule_says_which_unit_it_assumed(workspace):
    workspace.model("a.obj", tin=CUBE, lid=moved(CUBE, (0, 0, 2)))
    note = "the rule part-clash took it to be in mm; if it is in another, give --assume-units"
    assert note in workspace.run("check", "a.obj", "-p", "print").out
    assert "Note" not in workspace.run("check", "a.obj", "-p", "print", "--assume-units=mm").out
