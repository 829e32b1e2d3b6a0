import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import meshclash as mc
from files.writers import png
from oracles.faults import box, joined, nudged, of_triangles, pose, scene, triangles
from workspace import CLEAN, FLIPPED, HOLED, TESTS


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_it_says_what_it_did_and_the_output_passes(workspace):
    workspace.model("a.obj", lid=FLIPPED, base=box(2, 3))
    outcome = workspace.run("fix", "a.obj", "-o", "b.obj")
    assert outcome.out.startswith("a.obj -> b.obj\n  lid: turned 1 flipped face\n")
    assert (outcome.status, workspace.check("b.obj").found("b.obj")) == (0, {})


def test_an_error_that_is_left_is_named_and_fails(workspace):
    workspace.model("a.obj", joined(FLIPPED, box(0.3, 1.5)))
    outcome = workspace.run("fix", "a.obj", "-o", "b.stl")
    assert (outcome.status, "self-intersection" in outcome.out) == (1, True)


def test_a_folder_keeps_its_layout_and_one_bad_file_stops_nothing(workspace):
    workspace.model("in/sub/a.obj", FLIPPED)
    sound = workspace.model("in/b.obj", CLEAN)
    workspace.write("in/c.stl", "rubbish")
    workspace.write("in/d.off", "OFF\n4 2 0\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n3 0 1 2\n3 0 1 2\n")
    outcome = workspace.run("fix", "in", "-o", "out")
    assert (outcome.status, "c.stl" in outcome.err) == (2, True)
    written = {path.as_posix() for path in contents() if path.parts[0] == "out"}
    assert written == {"out/sub/a.obj", "out/b.obj", "out/d.off.glb"}
    assert Path("out/b.obj").read_bytes() == sound.read_bytes()


def test_an_output_folder_within_the_input_is_not_fixed_again(workspace):
    workspace.model("a.obj", FLIPPED)
    for _ in range(2):
        assert workspace.run("fix", ".", "-o", "fixed", "--to", "stl").status == 0
    assert set(contents()) == {Path("a.obj"), Path("fixed/a.stl")}


def test_two_inputs_cannot_share_an_output(workspace):
    workspace.model("x/a.obj", CLEAN)
    workspace.model("y/a.obj", box(5, 6))
    outcome = workspace.run("fix", "x/a.obj", "y/a.obj", "-o", "out")
    assert (outcome.status, "another input" in outcome.err) == (2, True)
    assert mc.load("out/a.obj").bounds.max() == 1
    assert workspace.run("fix", "x", "y", "-o", "both").status == 0


@pytest.mark.parametrize(
    ("arguments", "filled"),
    [
        ((), True),
        (("-p", "game", "--ignore", "visible-hole"), False),
        (("--ignore", "open-boundary"), False),
        (("--max-hole", 0), False),
    ],
)
def test_holes_are_filled_only_if_they_count_as_faults(workspace, arguments, filled):
    workspace.model("a.obj", HOLED)
    assert (
        "filled 1 hole" in workspace.run("fix", "a.obj", "-o", "b.obj", *arguments).out
    ) == filled


@pytest.mark.parametrize("ending", ["obj", "glb"])
def test_a_game_asset_has_only_the_parts_filled_that_a_camera_sees_into(workspace, ending):
    faces = triangles(box())
    top, bottom = (np.flatnonzero((faces[:, :, 1] == y).all(axis=1))[0] for y in (1, 0))
    roofless, floorless = (of_triangles(np.delete(faces, face, axis=0)) for face in (top, bottom))
    model = scene(roofless=roofless, floorless=(floorless, pose(scale=[-1, 1, 1])))
    mc.export_glb(model, "a.glb")
    outcome = workspace.run("fix", "a.glb", "-o", f"b.{ending}", "-p", "game")
    assert (outcome.status, outcome.out.count("filled")) == (0, 1)
    assert "roofless: filled 1 hole" in outcome.out


def test_the_config_can_spare_a_part(workspace):
    workspace.model("a.obj", cup=HOLED)
    workspace.write(
        "meshclash.toml", '[[overrides]]\nparts = ["cup"]\nrules = { open-boundary = "off" }'
    )
    assert "nothing to mend" in workspace.run("fix", "a.obj", "-o", "b.obj").out


def test_max_crack_takes_a_unit(workspace):
    workspace.model("a.obj", nudged(CLEAN, 1e-3))
    flags = "--max-crack", "2mm", "--assume-units", "m"
    assert "welded 4 open edges" in workspace.run("fix", "a.obj", "-o", "b.obj", *flags).out


def test_a_file_that_was_read_in_part_is_not_written(workspace):
    workspace.write("a.obj", workspace.model("a.obj", FLIPPED).read_text() + "surf 0 1 0 1 1 2 3\n")
    outcome = workspace.run("fix", "a.obj", "-o", "b.obj")
    assert (outcome.status, "read in part" in outcome.err) == (2, True)
    assert not Path("b.obj").exists()


def test_a_step_file_is_written_in_its_own_unit(workspace):
    pytest.importorskip("cascadio")
    shutil.copy(TESTS / "cad" / "bracket_mm.step", "a.step")
    assert workspace.run("fix", "a.step", "-o", "a.stl").status == 0
    assert mc.load("a.stl").bounds == pytest.approx(1000 * mc.load("a.step").bounds, abs=1e-4)


@pytest.mark.parametrize(
    "arguments",
    [
        "a.obj -o a.obj",
        "a.obj -o ./sub/../a.obj",
        "a.obj -o soft.obj",
        "a.obj -o hard.obj",
        "a.obj -o .",
        ". -o .",
        "a.obj -o skin.ply",  # its texture would be skin.png
        "a.obj sub/a.obj -o sub",
        "a.obj -o sub/b.obj",  # its library would replace another model's
    ],
)
def test_no_input_is_written_over(workspace, arguments):
    text = workspace.model("a.obj", FLIPPED).read_text()
    workspace.write("a.obj", f"mtllib lib.mtl\nusemtl oak\n{text}")
    workspace.write("lib.mtl", "newmtl oak\nmap_Kd oak.png\nbump skin.png\n")
    workspace.write("oak.png", png())
    workspace.write("skin.png", png() + b"\0")
    workspace.write("sub/lib.mtl", "newmtl pine\n")
    workspace.model("sub/a.obj", CLEAN)
    Path("soft.obj").symlink_to("a.obj")
    os.link("a.obj", "hard.obj")
    before = contents()
    outcome = workspace.run("fix", *arguments.split())
    assert (outcome.status, "cannot write" in outcome.err) == (2, True)
    assert contents() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.obj -o b.fbx", "must be one of .glb"),
        ("a.obj -o none/b.obj", "there is no folder"),
        ("a.obj a.obj -o b.obj", "need a folder"),
        ("a.obj -o b.obj --to stl", "--to is for"),
        ("a.obj -o b/ --to step", "--to must be"),
        ("a.obj -o b.obj --max-hole 5", "--max-hole"),
        ("a.obj -o b.obj --max-crack wide", "--max-crack"),
        ("a.obj -o b.obj --max-crack 1mm", "--assume-units"),
        ("a.obj -o b.obj --ignore holes", "holes"),
        ("none.obj -o b.obj", "no such file"),
    ],
)
def test_wrong_usage_is_named(workspace, arguments, message):
    workspace.model("a.obj", FLIPPED)
    outcome = workspace.run("fix", *arguments.split())
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    assert set(contents()) == {Path("a.obj")}


def test_a_mend_that_was_not_tried_is_a_note(workspace):
    workspace.write("a.obj", "o line\nv 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n")
    assert "note: in 'line', nothing was mended" in workspace.run("fix", "a.obj", "-o", "b.obj").out
