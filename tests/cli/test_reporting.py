import json
from pathlib import Path

import pytest

from oracles.assemblies import CUBE, moved

COMMANDS = {
    "check": ["check", "a.obj"],
    "collide": ["collide", "a.obj"],
    "pick": ["pick", "a.obj", "--origin", 0.3, 0.4, 5, "--direction", 0, 0, -1],
}


@pytest.fixture(params=COMMANDS)
def run(request, workspace):
    workspace.model("a.obj", tin=CUBE, lid=moved(CUBE, (0, 0, 2)))
    return lambda flags: workspace.run(*COMMANDS[request.param], *flags.split())


def test_each_output_gets_the_format_of_its_extension(run):
    assert run("-o r.JSON -o r.txt")[:2] == (0, "")
    assert json.loads(Path("r.JSON").read_text()) == run("-f json").json
    assert Path("r.txt").read_text() == run("").out


def test_with_a_format_any_name_will_do(run):
    assert run("-f json -o r.txt").status == run("-f json -o r.log -o s.txt").status == 0
    assert Path("r.txt").read_text() == Path("r.log").read_text() == run("-f json").out
    assert Path("s.txt").read_text() == run("").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o r.json -o r.htlm", "cannot tell the format of r.htlm: give --format, or a name that"),
        ("-o r.json -o ./r.json", "--output names r.json twice"),
        ("-o r.json -o none/r.txt", "there is no folder none"),
    ],
)
def test_one_bad_output_stops_the_command_before_it_reads(run, flags, message):
    Path("a.obj").write_text("")
    outcome = run(flags)
    assert (outcome.status, outcome.err.count("error"), Path("r.json").exists()) == (2, 1, False)
    assert message in outcome.err


def test_a_page_among_several_outputs_has_its_pictures(workspace):
    workspace.model("a.obj", tin=CUBE, lid=moved(CUBE, 0.5))
    outcome = workspace.run("check", "a.obj", "--select=part-clash", "-o", "a.json", "-o", "b.html")
    assert "The reports are in a.json, b.html" in outcome.err
    assert not json.loads(Path("a.json").read_text())["passed"]
    assert "data:image/jpeg" in Path("b.html").read_text()
