import json
import re
from dataclasses import asdict
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest

from meshclash.plugins import CheckResult, ReportContext, discovery, escape_controls
from results import HOSTILE, MIXED, file, finding, named
from workspace import FLIPPED, SAMPLES, TESTS

REPORTS = ("text", "json", "html", "junit", "sarif", "github")
SCHEMA = json.loads((TESTS.parent / "docs" / "check.schema.json").read_text())


def render(name, result=MIXED, **how):
    return discovery.reports()[name].render(ReportContext(result=result, **how))


def annotations(text):
    """The workflow commands in a log, as GitHub's runner splits them."""
    commands = re.findall(r"^\s*::(\S+) ?(.*?)::(.*)$", text, re.MULTILINE)
    return [
        (
            level,
            dict(map(unquote, each.split("=", 1)) for each in named.split(",")),
            unquote(message),
        )
        for level, named, message in commands
    ]


def test_text_gives_each_remedy_once_and_says_what_a_pass_does_not_cover():
    text = render("text")
    assert text.count("Mend open-boundary.") == 1
    assert "body and 1 more instance: 9 edges are wrong at (0.5, 0, 0)" in text
    assert "Skipped uv-overlap in 1 file: it has no UVs" in text
    assert "The baseline accepts 1 finding." in text
    assert text.endswith("1 file failed, 1 unreadable, 3 passed: 1 error, 2 warnings, 1 note")


def test_text_folds_long_lists_unless_verbose():
    faults = [finding("open-boundary", "warning", f"part{index}") for index in range(30)]
    result = CheckResult((file("a.obj", *faults), *(file(f"ok{n}.obj") for n in range(30))))
    short, long = render("text", result), render("text", result, verbose=True)
    assert "and 20 more" in short
    assert [word in text for text in (short, long) for word in ("part29", "ok29")] == [0, 0, 1, 1]


def test_json_follows_its_schema_which_names_every_field(workspace):
    closed = json.loads(
        json.dumps(SCHEMA).replace('"required"', '"additionalProperties": false, "required"')
    )
    jsonschema.validate(json.loads(render("json")), closed)
    jsonschema.validate(workspace.check(SAMPLES, "--profile", "game").json, closed)


def test_json_loses_nothing_of_a_finding():
    listed = [each for file in json.loads(render("json"))["files"] for each in file["findings"]]
    assert listed == json.loads(json.dumps(list(map(asdict, MIXED.findings))))


def test_junit_has_a_test_for_each_file():
    (suite,) = ElementTree.fromstring(render("junit"))
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["5", "1", "1"]
    assert {case.get("name"): [child.tag for child in case] for case in suite} == {
        "art/crate 10.obj": ["system-out"],
        "art/crate 9.obj": ["failure", "system-out"],
        "art/old.obj": [],
        "art/clean.obj": ["system-out"],
        "art/empty.stl": ["error"],
    }


def test_sarif_places_describes_and_suppresses():
    (run,) = json.loads(render("sarif"))["runs"]
    results = run["results"]
    assert [each["level"] for each in results] == ["warning", "error", "warning", "note", "error"]
    assert ["suppressions" in each for each in results] == [False] * 4 + [True]
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {r["ruleId"] for r in results}
    (place,) = results[0]["locations"]
    assert place["physicalLocation"]["artifactLocation"]["uri"] == "art/crate%2010.obj"
    assert len({str(each["partialFingerprints"]) for each in results}) == len(results)
    assert run["invocations"][0]["executionSuccessful"] is False


def test_github_has_an_annotation_for_each_finding():
    found = annotations(render("github"))
    assert [level for level, _, _ in found] == ["warning", "error", "warning", "notice", "error"]
    assert found[1][1] == {"file": "art/crate 9.obj", "title": "inconsistent-winding"}


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_a_hostile_name_stays_text(text):
    result = named(text)
    outputs = {name: render(name, result, width=50) for name in REPORTS}
    for name, output in {**outputs, "repr": repr(result)}.items():
        assert output.replace("\n", "").isprintable(), name
        assert not re.search(r"##(vso)?\[", output), name
        assert name == "github" or not annotations(output), name
    assert escape_controls(text) in render("text", result)
    first, _ = json.loads(outputs["json"])["files"]
    assert first["path"] == first["findings"][0]["part"] == text
    assert ElementTree.fromstring(outputs["junit"])[0][0].get("name") == escape_controls(text)
    sarif = json.loads(outputs["sarif"])["runs"][0]["results"][0]
    assert sarif["locations"][0]["logicalLocations"][0]["name"] == escape_controls(text)
    assert not re.search(r"[^\\]\]\(|[^{]\{0", sarif["message"]["text"])
    plugin, fault, unreadable = annotations(outputs["github"])
    assert (plugin[2], fault[1]["title"]) == (escape_controls(text), "open-boundary")
    assert unreadable[2] == escape_controls(f"{text}: {text}")


@pytest.mark.parametrize("report", REPORTS)
def test_hostile_names_of_real_files_stay_text(workspace, report):
    workspace.model("\x1b[31m<script>\n::error::\udcff.obj", **{"<script>\x1b[31m": FLIPPED})
    workspace.write("\x1b[2J\n::error::.stl", "")
    outcome = workspace.run("check", ".", "--format", report)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert (outcome.out + outcome.err).replace("\n", "").isprintable()
    assert len(annotations(outcome.out)) == (2 if report == "github" else 0)
