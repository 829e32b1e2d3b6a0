import numpy as np
import pytest

from oracles.faults import box
from workspace import SAMPLES


def pick(workspace, file, origin, direction, *more):
    return workspace.run("pick", file, "--origin", *origin, "--direction", *direction, *more)


def test_the_nearest_part_is_hit(workspace):
    workspace.model("a.obj", far=box(), near=box((0, 0, -3), (1, 1, -2)))
    ray = (0.25, 0.5, -7), (0, 0, 2)
    outcome = pick(workspace, "a.obj", *ray, "--format", "json")
    hit = outcome.json["hit"]
    assert (outcome.status, outcome.json["version"]) == (0, 1)
    assert (hit["part"], hit["t"], hit["uv"], hit["front"]) == ("near", 2, None, True)
    assert (hit["point"], hit["normal"]) == ([0.25, 0.5, -3], [0, 0, -1])
    near = box((0, 0, -3), (1, 1, -2))
    assert np.allclose(hit["barycentric"] @ near.vertices[near.faces[hit["face"]]], hit["point"])
    text = pick(workspace, "a.obj", *ray).out
    assert f"hits near, on the front of face {hit['source_face']}." in text
    assert "distance 4 point (0.25, 0.5, -3)" in " ".join(text.split())


def test_a_textured_model_gives_uv_and_colour(workspace):
    outcome = pick(workspace, SAMPLES / "vase.glb", (1, 0.1, 0.01), (-1, 0, 0), "-f", "json")
    assert len(outcome.json["hit"]["uv"]) == 2
    assert all(0 <= channel <= 1 for channel in outcome.json["hit"]["color"])


def test_the_origin_may_have_a_unit(workspace):
    workspace.model("a.obj", box())
    flags = "--assume-units", "cm", "--units", "m", "-f", "json"
    hit = pick(workspace, "a.obj", (5, 5, "30mm"), (0, 0, -1), *flags).json["hit"]
    assert hit["point"] == pytest.approx([0.005, 0.005, 0.01])
    (note,) = pick(workspace, "a.obj", (5, 5, 30), (0, 0, -1), *flags).json["notes"]
    assert note["message"].startswith("30 has no unit, so it is in metres")


def test_a_miss_is_an_answer(workspace):
    workspace.model("a.obj", box())
    outcome = pick(workspace, "a.obj", (0, 0, 5), (0, 0, 1), "--format", "json")
    assert (outcome.status, outcome.json["version"], outcome.json["hit"]) == (0, 1, None)
    assert pick(workspace, "a.obj", (0, 0, 5), (0, 0, 1)).out == "The ray hits nothing.\n"


@pytest.mark.parametrize(
    ("file", "origin", "direction", "error"),
    [
        ("none.obj", (0, 0, 0), (0, 0, 1), "none.obj: there is no such file"),
        (SAMPLES / "vase.glb", (0, 0, 0), (0, 0, 0), "--direction must be finite and not zero"),
        (SAMPLES / "vase.glb", (0, "nan", 0), (0, 0, 1), "--origin must be finite"),
        (SAMPLES / "defects.obj", (1, 5, 0), (0, -1, 0), "defects.obj: "),
    ],
)
def test_bad_input_is_explained(workspace, file, origin, direction, error):
    outcome = pick(workspace, file, origin, direction)
    assert (outcome.status, outcome.out) == (2, "")
    assert error in outcome.err
    assert "unexpected" not in outcome.err
