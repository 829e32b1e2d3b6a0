"""The step of action.yml that runs meshclash, run as GitHub's runner would run it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from oracles.assemblies import box
from workspace import CLEAN, FLIPPED, TESTS

ACTION = yaml.safe_load((TESTS.parent / "action.yml").read_text("utf-8"))
STEPS = {step.get("id") or step["uses"].split("@")[0]: step for step in ACTION["runs"]["steps"]}

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")


@pytest.fixture
def run(workspace, tmp_path):
    workspace.cache.rename(tmp_path / "meshclash-cache")

    def run(**inputs):
        """Return the step's status, its log and its outputs."""
        values = {f"inputs.{k}": inputs.get(k, v["default"]) for k, v in ACTION["inputs"].items()}
        values |= {"runner.temp": str(tmp_path), "steps.install.outputs.python": sys.executable}
        environment = {
            name: re.sub(r"\$\{\{ (\S+) }}", lambda found: values[found[1]], text)
            for name, text in STEPS["run"]["env"].items()
        }
        (outputs := tmp_path / "outputs").write_text("")
        environment |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(outputs)}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS["run"]["run"]],
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        lines = outputs.read_text().splitlines()
        return done.returncode, done.stdout, dict(line.split("=", 1) for line in lines)

    return run


def rules_in(sarif):
    return [each["ruleId"] for each in json.loads(Path(sarif).read_text())["runs"][0]["results"]]


def test_check_fails_with_annotations_and_sarif_and_fills_the_cache(run, workspace, tmp_path):
    workspace.model("my props/$(touch run).obj", FLIPPED)
    workspace.model("good.obj", CLEAN)
    status, log, outputs = run(paths="my props/*.obj\ngood.obj\n", sarif="out/a.sarif")
    assert (status, outputs) == (1, {"status": "1", "sarif": "out/a.sarif"})
    assert "::error file=my props/$(touch run).obj" in log
    assert "1 file failed, 1 passed" in log
    assert rules_in("out/a.sarif") == ["inconsistent-winding"]
    assert not Path("run").exists()
    assert list((tmp_path / "meshclash-cache").glob("results/*/*"))


def test_collide_takes_quoted_flags(run, workspace):
    parts = {"tin can": box((0, 0, 0), (1, 1, 1)), "lid": box((0, 0, 0.9), (1, 1, 2))}
    workspace.model("tin.obj", **parts)
    status, log, _ = run(command="collide", paths="*.obj")
    assert (status, rules_in("meshclash.sarif")) == (1, ["clash-overlapping"])
    assert "tin can and lid" in log
    status, _, _ = run(command="collide", paths="tin.obj", arguments="--ignore 'tin c*,lid'")
    assert (status, rules_in("meshclash.sarif")) == (0, [])


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"command": "fix"}, "check or collide"),
        ({"sarif": "good.obj"}, "ends in .sarif"),
        ({"arguments": "--select 'size"}, "quote"),
        ({"arguments": "--no-such-flag"}, "--no-such-flag"),
    ],
)
def test_a_wrong_input_fails_and_offers_no_sarif(run, workspace, inputs, cause):
    model = workspace.model("good.obj", CLEAN)
    workspace.write("meshclash.sarif", "from an earlier step")
    status, log, outputs = run(**inputs)
    assert status and cause in log
    assert "sarif" not in outputs
    assert model.exists()


def test_the_cache_that_is_restored_is_the_one_that_is_used_and_saved():
    restored, saved = (STEPS[f"actions/cache/{verb}"]["with"] for verb in ("restore", "save"))
    assert restored["path"] == saved["path"] == STEPS["run"]["env"]["MESHCLASH_CACHE_DIR"]
    assert restored["key"] == saved["key"]
