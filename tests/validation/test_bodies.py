"""The rule part-clash sees a part's bodies, and the other rules see the part whole.

The config and the baseline in `stored/unsplit-1` were written by version 1.0, which split nothing.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import meshclash as mc
from oracles.assemblies import translation
from workspace import TESTS

STORED = TESTS / "stored" / "unsplit-1"
SHELF = STORED / "shelf.obj"
ON_SHELF = {("board", "post"), ("board", "crate"), ("peg", "crate")}


def clashes(subject, **config):
    result = mc.check(subject, {"select": ["part-clash"], **config})
    return {(each.part, each.other) for each in result.findings}


def test_only_part_clash_splits_unless_the_config_says_otherwise():
    def parts(**config):
        findings = mc.check(SHELF, {"select": ["open-boundary"], **config}).findings
        return [finding.part for finding in findings]

    assert clashes(SHELF) == clashes(SHELF, split=True) == ON_SHELF | {("left", "right")}
    assert clashes(SHELF, split=False) == {("shelf", "crate")}
    assert (parts(), parts(split=True)) == (["rack"], ["left"])


@pytest.mark.parametrize("config", [{}, {"split": True}, {"split": False}, {"units": "mm"}])
def test_a_loaded_scene_gives_the_findings_of_its_file(config):
    config = {"profile": "physics", **config}
    assert mc.check(mc.load(SHELF), config).findings == mc.check(SHELF, config).findings


def test_bodies_follow_a_part_that_was_moved_and_an_edited_part_stays_whole():
    scene = mc.load(SHELF)
    scene.move("shelf", translation(0, 50, 0))
    rack = scene["rack"]
    scene.replace(replace(rack, mesh=mc.Mesh(rack.mesh.vertices, rack.mesh.faces)))
    assert clashes(scene) == {("board", "post")}


def test_a_scene_whose_file_is_gone_says_that_it_was_not_split(tmp_path):
    scene = mc.load(shutil.copy(SHELF, tmp_path))
    (tmp_path / "shelf.obj").unlink()
    assert "its parts were not split" in str(mc.check(scene, "physics"))


@pytest.mark.parametrize("pattern", ["rack", "ra*", "rack/left", "*ight", "body_of=rack"])
def test_patterns_name_parts_in_overrides_and_in_options(pattern):
    off = {"parts": [pattern], "rules": {"part-clash": "off"}}
    assert clashes(SHELF, overrides=[off]) == ON_SHELF
    if pattern != "ra*":  # As a regular expression, that finds the letter r in any name.
        assert clashes(SHELF, rules={"part-clash": {"ignore": pattern}}) == ON_SHELF


def test_an_override_can_turn_part_clash_on_for_one_part():
    on = {"parts": ["shelf"], "rules": {"part-clash": "on"}}
    assert clashes(SHELF, select=[], overrides=[on]) == {("board", "post")}


@pytest.mark.parametrize("name", ["shelf.obj", "multibody.step", "nested.step"])
def test_a_baseline_from_before_the_split_still_accepts_its_faults(workspace, name):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    if name.endswith(".step"):
        pytest.importorskip("cascadio")
        shutil.copy(TESTS / "cad" / name, ".")
    outcome = workspace.check(name)
    assert outcome.status == 0
    assert "part-clash" not in {each["rule"] for each in outcome.files[name]["resolved"]}
    assert outcome.found(name, "accepted")["part-clash"] == "error"


def test_an_update_names_the_bodies_so_that_a_new_pair_of_them_fails(workspace):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    assert workspace.check("shelf.obj", "--update-baseline").status == 0
    assert '["crate", "peg"]' in Path("baseline.json").read_text()
    workspace.write("shelf.obj", SHELF.read_text().replace("g peg", "g pin"))
    assert workspace.check("shelf.obj").found("shelf.obj") == {"part-clash": "error"}
