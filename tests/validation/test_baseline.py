import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import meshclash as mc
from meshclash.validation.baseline import Baseline
from meshclash.validation.config.policy import Policy
from mutation import ROUNDS, assert_results_or_clear_errors, damaged_bytes, damaged_values
from oracles.faults import ball, flipped, of_triangles, triangles
from workspace import CLEAN, FLIPPED, HOLED, TESTS

STORED = TESTS / "stored" / "baseline-2.json"
RELEASED = STORED.with_name("baseline-1.json")
CRATE = "art/crate.obj"
WITH = ("--baseline", "known.json")
UPDATE = (*WITH, "--update-baseline")


@pytest.fixture
def known(workspace):
    workspace.model(CRATE, lid=FLIPPED, base=HOLED)
    return Path(shutil.copy(STORED, "known.json"))


@pytest.mark.parametrize("stored", [RELEASED, STORED], ids=["version 1", "version 2"])
def test_the_stored_baselines_are_still_read_and_written(workspace, known, stored):
    shutil.copy(stored, known)
    outcome = workspace.check("art", *WITH)
    assert (outcome.status, outcome.found(CRATE)) == (0, {})
    assert set(outcome.found(CRATE, "accepted")) == {"inconsistent-winding", "open-boundary"}
    assert workspace.check("art", *UPDATE).status == 0
    assert known.read_text() == STORED.read_text()


@pytest.mark.parametrize(
    ("parts", "flags", "ending"),
    [
        ({"lid": FLIPPED, "base": FLIPPED}, (), ")"),
        ({"lid": flipped(CLEAN, [0, 11]), "base": HOLED}, (), "; the baseline accepts 3"),
        ({"lid": FLIPPED, "base": HOLED}, ("-p", "print"), "accepts it only as a warning"),
    ],
    ids=["new", "more", "more severe"],
)
def test_a_new_or_worse_finding_fails(workspace, known, parts, flags, ending):
    workspace.model(CRATE, **parts)
    outcome = workspace.check("art", *WITH, *flags)
    assert outcome.status == 1
    assert outcome.files[CRATE]["findings"][0]["message"].endswith(ending)


def test_the_same_fault_in_another_file_is_not_accepted(workspace, known):
    shutil.copy(CRATE, "art/copy.obj")
    files = workspace.check("art", *WITH).json["files"]
    assert [file["status"] for file in files] == ["failed", "passed"]


def holed_ball(radius=1.0, hole=0):
    return of_triangles(np.delete(triangles(ball(radius)), hole, axis=0))


def test_a_finding_that_has_grown_is_not_accepted(workspace):
    workspace.model("a.obj", holed_ball())
    workspace.check("a.obj", *UPDATE)
    workspace.model("a.obj", holed_ball(1.05))
    assert workspace.check("a.obj", *WITH).found("a.obj") == {}
    workspace.model("a.obj", holed_ball(1.5))
    (finding,) = workspace.check("a.obj", *WITH).files["a.obj"]["findings"]
    assert "; the baseline accepts a size of " in finding["message"]


def test_a_size_does_not_grow_with_the_unit_that_the_scene_is_converted_to(workspace):
    workspace.model("a.obj", holed_ball())
    workspace.check("a.obj", *UPDATE, "--assume-units", "m")
    outcome = workspace.check("a.obj", *WITH, "--assume-units", "m", "--units", "mm")
    assert outcome.found("a.obj", "accepted") == {"open-boundary": "warning"}


def test_it_follows_a_file_that_was_moved_and_renamed(workspace, known):
    Path("props").mkdir()
    Path(CRATE).rename("props/chest.obj")
    outcome = workspace.check(".", *WITH)
    assert (outcome.status, outcome.json["files"][0]["moved_from"]) == (0, CRATE)
    assert workspace.check(".", *UPDATE).status == 0
    assert known.read_text() == STORED.read_text().replace(CRATE, "props/chest.obj")


def test_a_part_that_is_named_after_its_file_is_followed_too(workspace):
    workspace.write("old.stl", FLIPPED.to_trimesh().export(file_type="stl"))
    workspace.check(".", *UPDATE)
    Path("old.stl").rename("new.stl")
    assert (workspace.check(".").status, workspace.check(".", *WITH).status) == (1, 0)


def test_a_moved_file_still_fails_for_a_new_fault(workspace, known):
    Path(CRATE).unlink()
    workspace.model("chest.obj", lid=FLIPPED, base=flipped(HOLED, [5]))
    (file,) = workspace.check(".", *WITH).json["files"]
    assert [(f["rule"], f["part"]) for f in file["findings"]] == [("inconsistent-winding", "base")]


def test_another_model_does_not_inherit_from_a_deleted_one(workspace, known):
    Path(CRATE).unlink()
    workspace.model("props/crate.obj", lid=flipped(ball(), [0]))
    assert workspace.check(".", *WITH).status == 1


def test_version_1_follows_a_file_that_keeps_its_name_and_its_faults(workspace, known):
    shutil.copy(RELEASED, known)
    Path("art").rename("props")
    assert workspace.check(".", *WITH).status == 0
    Path("props/crate.obj").rename("props/chest.obj")
    assert workspace.check(".", *WITH).status == 1


def test_what_was_mended_is_listed_until_the_next_update(workspace, known):
    workspace.model(CRATE, lid=CLEAN, base=HOLED)
    resolved = {"rule": "inconsistent-winding", "part": "lid", "was": 3, "now": 0}
    assert workspace.check("art", *WITH).files[CRATE]["resolved"] == [resolved]
    assert "resolved inconsistent-winding in lid" in workspace.run("check", "art", *WITH).out
    workspace.check("art", *UPDATE)
    assert "inconsistent-winding" not in known.read_text()


def test_it_survives_an_export_that_reorders_and_moves_the_faces(workspace):
    faulty = triangles(flipped(ball(), [3, 100]))[2:]
    workspace.model("a.obj", of_triangles(faulty))
    workspace.check("a.obj", *UPDATE)
    shuffled = np.roll(np.random.default_rng(0).permutation(faulty), 1, axis=1)
    workspace.model("a.obj", of_triangles(shuffled + 2))
    assert workspace.check("a.obj").status == 1
    (file,) = workspace.check("a.obj", *WITH).json["files"]
    assert (file["findings"], file["resolved"], len(file["accepted"])) == ([], [], 2)


def test_it_holds_from_any_working_folder_and_from_python(workspace, known, monkeypatch):
    workspace.write("meshclash.toml", 'baseline = "known.json"')
    monkeypatch.chdir("art")
    assert workspace.check("crate.obj").status == 0
    assert mc.check(Path("crate.obj").absolute()).passed


def test_what_a_run_did_not_look_at_is_neither_resolved_nor_forgotten(workspace, known):
    workspace.model("other.obj", CLEAN)
    only = ("--select", "open-boundary")
    assert workspace.check("art", *WITH, *only).files[CRATE]["resolved"] == []
    workspace.check("art", *UPDATE, *only)
    workspace.check("other.obj", *UPDATE)
    workspace.write(CRATE, "")
    assert workspace.check("art", *UPDATE).status == 2
    assert known.read_text() == STORED.read_text()
    Path(CRATE).unlink()
    workspace.check("other.obj", *UPDATE)
    assert json.loads(known.read_text())["files"] == {}


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ('{"name": "my-package"}', "it is not a meshclash baseline"),
        ('{"format": "meshclash-baseline", "version": 3}', "it has version 3"),
        ('{"format": "meshclash-clash-baseline"}', "it is a baseline of collide"),
        ("<<<<<<< HEAD", "it is not valid JSON"),
        (STORED.read_text().replace("3,", '"3",'), "'art/crate.obj' must have a list of rule"),
    ],
)
def test_a_file_that_is_no_baseline_is_refused_and_left_alone(workspace, known, content, error):
    known.write_text(content)
    outcome = workspace.check("art", *UPDATE)
    assert (outcome.status, known.read_text()) == (2, content)
    assert f"known.json: {error}" in outcome.err


def test_damaged_files_end_in_a_result_or_a_clear_error(workspace, known):
    (result,) = mc.check(CRATE).files
    contents = list(damaged_bytes(STORED.read_bytes(), 3 * ROUNDS))
    contents += map(json.dumps, damaged_values(json.loads(STORED.read_text()), 5 * ROUNDS))
    statuses = set()

    def use(content):
        baseline = Baseline.read(workspace.write("known.json", content))
        statuses.add(baseline.apply(result, Policy()).status)
        baseline.accept(result, Policy())
        baseline.write()
        assert Baseline.read(known).apply(result, Policy()).status == "passed"

    assert_results_or_clear_errors(use, contents)
    assert statuses == {"passed", "failed"}
