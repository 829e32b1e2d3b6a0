import json
import os
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from meshclash.files.reading import supported_extensions
from meshclash.plugins import discovery
from oracles.faults import nudged
from workspace import CLEAN, FLIPPED, HOLED, SAMPLES, TESTS


@pytest.mark.parametrize(("mesh", "status"), [(CLEAN, 0), (HOLED, 0), (FLIPPED, 1)])
def test_only_an_error_fails(workspace, mesh, status):
    workspace.model("a.obj", mesh)
    outcome = workspace.check("./a.obj")
    assert (outcome.status, outcome.json["passed"]) == (status, not status)
    assert outcome.files["./a.obj"]["faces"] == len(mesh.faces)


def test_a_finding_says_what_where_and_what_to_do(workspace):
    workspace.model("a.obj", lid=FLIPPED, base=CLEAN)
    assert re.search(
        r"error +inconsistent-winding\n +lid: 3 edges .*\(faces \d.*\) at \(.*\)\n +Fix: \w",
        workspace.run("check", "a.obj").out,
    )


def test_bad_files_are_named_and_the_others_still_checked(workspace):
    workspace.write("empty.stl", "")
    workspace.write("notes.txt", "hello")
    workspace.model("good.obj", FLIPPED)
    os.mkfifo("pipe.obj")
    Path("dangling.obj").symlink_to("nowhere")
    Path("bare").mkdir()
    bad = ["missing.obj", "empty.stl", "notes.txt", "pipe.obj", "dangling.obj", "bare"]
    outcome = workspace.check(*bad, "good.obj")
    assert outcome.status == 2
    assert [file["status"] for file in outcome.json["files"]] == ["unreadable"] * 6 + ["failed"]
    for path in bad:
        assert f"error: {path}: {outcome.files[path]['error']}\n" in outcome.err


def test_a_folder_is_walked_in_order_and_each_file_checked_once(workspace):
    for name in ("b.obj", "A.OBJ", "sub/c.obj", ".git/d.obj", "._e.obj", "node_modules/f.obj"):
        workspace.model(f"art/{name}", CLEAN)
    workspace.write("art/hero.blend", "?")
    Path("art/sub/loop").symlink_to("..")
    outcome = workspace.check("art", "art/b.obj")
    assert list(outcome.files) == ["art/A.OBJ", "art/b.obj", "art/sub/c.obj"]
    assert outcome.json["unsupported"] == ["art/hero.blend"]
    assert "Left out 1 file with no reader: art/hero.blend" in workspace.run("check", "art").out


def test_exact_turns_the_weld_off(workspace):
    workspace.model("a.obj", nudged(CLEAN, -1e-9))
    assert list(workspace.check("a.obj").found("a.obj")) == ["hairline-crack"]
    exact = workspace.check("a.obj", "--exact").found("a.obj")
    assert "open-boundary" in exact
    assert "hairline-crack" not in exact


@pytest.mark.parametrize(
    ("flags", "found"),
    [
        ("--profile print", {"open-boundary": "error"}),
        ("--profile print --select duplicate-face,open-boundary", {"open-boundary": "error"}),
        ("--select duplicate-face", {}),
        ("--ignore open-boundary --ignore duplicate-face", {}),
    ],
)
def test_flags_choose_the_rules(workspace, flags, found):
    workspace.model("a.obj", HOLED)
    assert workspace.check("a.obj", *flags.split()).found("a.obj") == found


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--profile gmae", "did you mean 'game'"),
        ("--select open-bounary", "did you mean 'open-boundary'"),
        ("--ignore=", "unknown rule ''"),
        ("--format htm", "did you mean 'html'"),
        ("--time-limit 0", "limits.seconds: must be greater than 0"),
        ("--time-limit nan", "limits.seconds: must be"),
        ("--memory-limit lots", "limits.memory"),
        ("--limit face=3", "did you mean 'faces'"),
        ("--limit faces", "limits.faces: must be"),
        ("--jobs 0", "--jobs"),
        ("--config none.toml", "none.toml: there is no such file"),
        ("--baseline none.json", "make it with --update-baseline"),
        ("--update-baseline", "needs --baseline"),
        ("--root a.obj", "--root must be a folder"),
        ("--output a.obj", "it is one of the inputs"),
        ("--output b.stl", "the name of a model"),
        ("--output none/r.html", "there is no folder none"),
        ("--output .", "it is a folder"),
    ],
)
def test_wrong_usage_is_explained(workspace, flags, error):
    model = workspace.model("a.obj", CLEAN)
    before = model.read_bytes()
    outcome = workspace.run("check", "a.obj", *flags.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert error in outcome.err
    assert (list(Path().iterdir()), model.read_bytes()) == ([model], before)


def test_the_outputs_ending_chooses_the_report(workspace):
    workspace.model("a.obj", FLIPPED)
    outcome = workspace.run("check", "a.obj", "--output", "r.json")
    assert (outcome.status, outcome.out) == (1, "")
    assert "1 file failed: 1 error. The report is in r.json" in outcome.err
    assert json.loads(Path("r.json").read_text()) == workspace.check("a.obj").json


@pytest.mark.parametrize("output", ["meshclash.toml", "paint.txt"])
def test_no_report_replaces_a_file_that_the_run_read(workspace, output):
    workspace.install()
    workspace.write("art/a.trap", "refer")
    workspace.write(output, "# mine")
    outcome = workspace.run("check", ".", "--output", output)
    assert (outcome.status, Path(output).read_text()) == (2, "# mine")


def test_a_model_reads_only_under_the_folder_being_checked_or_the_root(workspace):
    workspace.install()
    workspace.write("art/a.trap", "refer")
    assert workspace.check(".").status == workspace.check("art", "--root", ".").status == 0
    for path in ("art", "art/a.trap"):
        assert "is outside" in workspace.check(path).err


def test_limits_refuse_a_file_or_cut_a_list_short(workspace):
    workspace.model("a.obj", FLIPPED)
    assert "past the limit" in workspace.check("a.obj", "--limit", "file-bytes=10B").err
    (finding,) = workspace.check("a.obj", "--limit", "listed-faces=2").files["a.obj"]["findings"]
    assert (len(finding["faces"]), finding["count"], finding["cut_short"]) == (2, 3, True)


def test_a_crashed_rule_or_report_is_named(workspace):
    workspace.install()
    workspace.model("a.obj", nerve=FLIPPED, calm=CLEAN)
    outcome = workspace.check("a.obj")
    assert (outcome.status, outcome.found("a.obj")) == (2, {"inconsistent-winding": "error"})
    assert "rule 'touchy' of plugin 'traps' crashed on part 'nerve'" in outcome.err
    broken = workspace.run("check", "a.obj", "--format", "broken")
    assert "report 'broken' of plugin 'traps' crashed: RuntimeError: no ink" in broken.err


def test_colour_only_where_it_is_wanted(workspace, monkeypatch):
    workspace.model("a.obj", FLIPPED)
    plain = workspace.run("check", "a.obj").out
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = workspace.run("check", "a.obj").out
    assert coloured != plain
    assert re.sub("\x1b.*?m", "", coloured).split() == plain.split()


def test_the_samples(workspace):
    files = workspace.check(SAMPLES).json["files"]
    statuses = {Path(file["path"]).name: file["status"] for file in files}
    for prop in (SAMPLES / "props").glob("*.glb"):  # these have planted faults
        del statuses[prop.name]
    assert statuses.pop("defects.obj") == "failed"
    assert set(statuses.values()) == {"passed"}
    assert {"gearbox.glb", "vase.glb", "arm.urdf"} < statuses.keys()


def test_the_corpus(workspace, corpus):
    names = ("spider_ascii.stl", "featuretype.ply", "featuretype.stl")
    outcome = workspace.check(*(corpus / name for name in names))
    assert [file["status"] for file in outcome.json["files"]] == ["failed", "passed", "passed"]
    assert outcome.found(str(corpus / "featuretype.stl")) == {"hairline-crack": "warning"}


def test_the_pre_commit_hook(workspace):
    hook = dict(re.findall(r"(\w+): (.*)", (TESTS.parent / ".pre-commit-hooks.yaml").read_text()))
    wanted = hook["files"].strip("'")
    endings = supported_extensions(discovery.readers())
    assert all(re.search(wanted, f"art/A{ending.upper()}") for ending in endings)
    assert not re.search(wanted, "package.json")
    project = tomllib.loads((TESTS.parent / "pyproject.toml").read_text())["project"]
    extras = set(project["optional-dependencies"]) - {"all", "cluster", "viewers"}
    assert set(re.findall(r"\w+", hook["additional_dependencies"])) == extras
    command = shlex.split(hook["entry"])[1:]
    workspace.write("meshclash.toml", 'exclude = ["wip/"]')
    for folder in ("wip", "art"):
        workspace.model(f"{folder}/a.obj", FLIPPED)
    assert workspace.run(*command, "wip/a.obj").status == 0
    assert workspace.run(*command, "wip/a.obj", "art/a.obj").status == 1


def test_a_finding_about_a_whole_model_gives_no_place(workspace):
    Path("c.toml").write_text(
        'select = ["triangle-budget"]\n[rules.triangle-budget]\nmax-faces = 5'
    )
    outcome = workspace.run("check", SAMPLES / "vase.glb", "--config", "c.toml")
    (line,) = (line for line in outcome.out.splitlines() if "triangles, over" in line)
    assert line.endswith("over its budget of 5")
