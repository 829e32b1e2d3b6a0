import csv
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


def test_sarif_places_and_describes_the_findings_that_are_not_accepted():
    (run,) = json.loads(render("sarif"))["runs"]
    results = run["results"]
    assert [each["level"] for each in results] == ["error", "warning", "warning", "note"]
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {r["ruleId"] for r in results}
    (place,) = results[1]["locations"]
    assert place["physicalLocation"]["artifactLocation"]["uri"] == "art/crate%2010.obj"
    assert run["invocations"][0]["executionSuccessful"] is False


def test_sarif_keeps_the_worst_results_that_github_takes_each_with_its_own_fingerprint():
    faults = [*[finding("open-boundary", "warning")] * 5_000, finding("duplicate-face", "error")]
    (run,) = json.loads(render("sarif", CheckResult((file("a.obj", *faults),))))["runs"]
    hashes = {each["partialFingerprints"]["primaryLocationLineHash"] for each in run["results"]}
    assert (len(hashes), run["results"][0]["ruleId"]) == (5_000, "duplicate-face")
    (notice,) = run["invocations"][0]["toolExecutionNotifications"]
    assert "5,000 of 5,001" in notice["message"]["text"]


def test_a_sarif_fingerprint_outlives_a_change_of_count():
    def fingerprints(count):
        result = CheckResult((file("a.obj", finding("open-boundary", "error", count=count)),))
        return json.loads(render("sarif", result))["runs"][0]["results"][0]["partialFingerprints"]

    assert fingerprints(3) == fingerprints(40)


def test_csv_has_a_row_for_each_finding_and_each_file_that_was_not_checked():
    rows = list(csv.DictReader(render("csv").splitlines()))
    assert [row["status"] for row in rows] == ["not checked", *["new"] * 4, "accepted"]
    assert (rows[1]["file"], rows[1]["count"], rows[1]["x"]) == ("art/crate 9.obj", "9", "0.5")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_a_formula_stays_text_in_csv(name):
    rows = list(csv.DictReader(render("csv", named(name)).splitlines()))
    assert [rows[-1][key] for key in ("file", "part", "message")] == [f"'{name}"] * 3


@pytest.mark.parametrize("report", [*REPORTS, "csv"])
def test_every_report_states_its_options(workspace, report):
    workspace.model("a.obj", FLIPPED)
    text = workspace.run("check", "a.obj", "-f", report, "--profile", "physics").out
    assert re.search(r"profile\W+physics", text)


def test_a_notebook_gets_a_table_in_which_names_stay_text():
    table = named("<script>")._repr_html_()
    assert ("<table" in table, "&lt;script&gt;" in table, "<script>" in table) == (1, 1, 0)


def test_github_has_an_annotation_for_each_finding():
    found = annotations(render("github"))
    assert [level for level, _, _ in found] == ["error", "error", "warning", "warning", "notice"]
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
    plugin, unreadable, fault = annotations(outputs["github"])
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
