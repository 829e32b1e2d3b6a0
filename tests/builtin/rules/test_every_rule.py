"""Each rule on a good and a bad model, and all of them on models that break assumptions."""

import json
from dataclasses import replace

import numpy as np
import pytest

import meshclash as mc
from meshclash.builtin import rules
from meshclash.plugins.rule_info import takes_min_size
from oracles.faults import (
    TURN,
    ball,
    box,
    fan,
    findings,
    flipped,
    inspect,
    joined,
    nudged,
    of_triangles,
    pose,
    scene,
    square,
    triangles,
)

NAMES = [rule.name for rule in rules.RULES]
CUBE = box()
UV = [[0, 0], [1, 0], [1, 1], [0, 1]]
ELL = joined(box(0, [3, 1, 1]), box(0, [1, 3, 0.9]))

# name: the good model, the bad model, and the bad model's count
MODELS = {
    "non-finite-vertex": (CUBE, nudged(CUBE, np.nan), 1),
    "self-intersection": (
        ball(),
        joined(square(), [[0.7, 0.1, -1], [0.7, 0.1, 1], [0.8, 0.1, 1]]),
        1,
    ),
    "degenerate-face": (
        square(high=(1, 1e-30)),
        joined(CUBE, [[2, 2, 2], [3, 3, 3], [5, 5, 5]]),
        1,
    ),
    "duplicate-face": (CUBE, joined(CUBE, triangles(CUBE)[3], triangles(CUBE)[3, ::-1]), 2),
    "inconsistent-winding": (flipped(CUBE), flipped(CUBE, 0), 3),
    "open-boundary": (CUBE, of_triangles(triangles(CUBE)[1:]), 3),
    "visible-hole": (CUBE, of_triangles(triangles(CUBE)[1:]), 1),
    "nonmanifold-edge": (CUBE, joined(CUBE, box([1, 1, 0], [2, 2, 1])), 1),
    "hairline-crack": (CUBE, nudged(CUBE, 1e-9), 4),
    "nonmanifold-vertex": (joined(ball(), square(z=2)), joined(CUBE, box(1, 2)), 1),
    "inside-out": (joined(box(-1, 2), flipped(CUBE)), flipped(CUBE), 1),
    "sliver-face": (ball(), square(high=(1, 1e-3)), 2),
    "t-junction": (
        joined(square(), square((1, 0), (2, 1))),
        joined(square(), square((1, 0), (2, 0.3)), square((1, 0.3), (2, 1))),
        1,
    ),
    "floating-debris": (joined(CUBE, box(0.995, 1.01)), joined(CUBE, box(2, 2.01)), 1),
    "hidden-shell": (joined(CUBE, box(0.5, 1.5)), joined(CUBE, box(0.2, 0.7)), 1),
    "thin-wall": (box(0, [50, 50, 2]), box(0, [50, 50, 0.1]), 4),
    "z-fighting": (joined(square(), square(z=0.01)), joined(square(), square(z=1e-6)), 2),
    "normal-mismatch": (square(normals=[[0, 1, 1]] * 4), square(normals=[[0, 1, -1]] * 4), 2),
    "uv-overlap": (square(uv=UV), square(uv=[[0, 0], [1, 0], [1, 1], [1, 0.5]]), 2),
    "uv-degenerate": (square(uv=UV), square(uv=[[0, 0], [1, 0], [1, 1], [0.3, 0.3]]), 1),
    "mirrored-transform": (
        scene(a=(CUBE, pose(scale=[-1, -1, 1]))),
        scene(a=(CUBE, pose(scale=[-1, 1, 1]))),
        1,
    ),
    "triangle-budget": (CUBE, scene(**dict.fromkeys("abc", fan(40_000))), 120_000),
    "size": (scene("mm", a=box(0, 2000)), scene("m", a=box(0, 2000)), 1),
    "part-clash": (scene(a=CUBE, b=(CUBE, pose([1, 0, 0]))), scene(a=CUBE, b=(CUBE, pose(0.5))), 1),
    "collider-convex": (
        scene(Wall=ELL, UCX_Wall=ball()),
        scene(UCX_Wall=joined(CUBE, box(2, 3))),
        12,
    ),
    "collider-fit": (
        scene(Rock=ball(), UCX_Rock_01=box(-1, 1)),
        scene(Rock=ball(), UCX_Rock=CUBE),
        1,
    ),
}
SIZED = [rule.name for rule in rules.RULES if takes_min_size(rule)]


def test_every_rule_has_its_models():
    assert set(NAMES) - set(MODELS) == {"missing-texture", "reader-note"}  # these need a reader


@pytest.mark.parametrize("name", MODELS)
def test_the_good_model_passes(name):
    inspection = inspect(MODELS[name][0], name)
    assert inspection.findings == inspection.skipped == ()


@pytest.mark.parametrize("name", MODELS)
def test_the_bad_model_gets_one_finding_that_can_be_shown(name):
    _, bad, count = MODELS[name]
    (finding,) = findings(bad, name)
    assert (finding.rule, finding.count) == (name, count)
    assert finding.remedy
    assert finding.point is not None
    json.dumps(vars(finding), allow_nan=False)


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"size", "triangle-budget", "part-clash"}))
def test_a_finding_moves_with_its_model(name):
    bad = MODELS[name][1]
    still = scene(part=bad) if isinstance(bad, mc.Mesh) else bad
    moved = mc.Scene([replace(part, pose=TURN @ part.pose) for part in still])
    (before,), (after,) = findings(still, name), findings(moved, name)
    assert (after.count, set(after.faces)) == (before.count, set(before.faces))
    expected = np.array(before.points or [before.point]) @ TURN[:3, :3].T + TURN[:3, 3]
    assert np.linalg.norm(expected - after.point, axis=1).min() < 1e-9


@pytest.mark.parametrize("name", SIZED)
def test_min_size_drops_a_fault_just_under_it(name):
    bad = MODELS[name][1]
    (finding,) = findings(bad, name)
    assert finding.size > 0
    assert findings(bad, name, min_size=finding.size * 0.99)[0].size == finding.size
    assert findings(bad, name, min_size=finding.size * 1.01) == ()


@pytest.mark.parametrize("name", sorted(set(MODELS) - set(SIZED)))
def test_a_rule_without_min_size_has_no_sizes(name):
    assert findings(MODELS[name][1], name)[0].size is None


def with_attributes(corners):
    vertices = np.reshape(corners, (-1, 3)).astype(float)
    return of_triangles(vertices, uv=vertices[:, :2], normals=vertices)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "mesh",
    [
        with_attributes([]),
        with_attributes(np.zeros((2, 3, 3))),
        with_attributes([[0, 0, 0], [1, 1, 1], [2, 2, 2]]),
        with_attributes(np.full((2, 3, 3), np.nan)),
        with_attributes(triangles(nudged(CUBE, np.inf))),
        with_attributes(triangles(nudged(CUBE, 1e300))),
        with_attributes(triangles(box(0, 3e38))),
        with_attributes(triangles(box(0, 1e-38))),
        with_attributes(np.random.default_rng(0).integers(0, 3, (60, 3, 3))),
    ],
    ids=["empty", "point", "line", "nan", "inf", "1e300", "huge", "tiny", "soup"],
)
def test_no_rule_crashes_or_warns_on(mesh):
    model = scene(a=mesh, b=(mesh, pose(1, [-1, 2, 3])), c=CUBE, UCX_a=CUBE, UCX_c=mesh)
    for finding in inspect(model, *NAMES).findings:
        json.dumps(vars(finding), allow_nan=False)


def test_a_scene_without_parts_has_no_findings():
    assert inspect(scene(), *NAMES).findings == ()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("uv-overlap", "no UVs"),
        ("uv-degenerate", "no UVs"),
        ("normal-mismatch", "no normals"),
        ("inside-out", "no closed shell"),
        ("thin-wall", "a sheet"),
        ("part-clash", "one part"),
        ("collider-convex", "collider"),
        ("collider-fit", "collider"),
    ],
)
def test_a_rule_that_cannot_apply_says_so(name, reason):
    (skip,) = inspect(square(), name).skipped
    assert skip.rule == name
    assert reason in skip.reason
