"""Under `game`, a fault fails if a camera can see it."""

from dataclasses import replace

import numpy as np
import pytest

import meshclash as mc
from oracles.faults import box, flipped, joined, of_triangles, pose, scene, square, triangles

CUBE = box()
ASSETS = [
    "Duck.glb",
    "fox/Fox.gltf",
    "CesiumMilkTruck.glb",
    *(f"kenney/{name}.glb" for name in ("vehicle-truck-green", "vehicle-motorcycle")),
    *(f"kenney/{name}.glb" for name in ("decoration-forest", "track-straight")),
]


def without(*sides, mesh=CUBE):
    """Take from a box the sides that are given as an axis and a coordinate."""
    kept = [t for t in triangles(mesh) if not any((t[:, axis] == at).all() for axis, at in sides)]
    return of_triangles(kept)


def verdicts(model, *rules):
    result = mc.check(model, {"profile": "game", "select": list(rules)})
    assert not result.files[0].error
    return [each.severity for each in result.findings]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (without((0, 0)), ["error"]),
        (without((1, 1)), ["error"]),
        (without((0, 0), (1, 0)), ["error"]),
        (scene(mirrored=(without((0, 0)), pose(scale=[-1, 1, 1]))), ["error"]),
        (without((1, 0)), []),
        (square(), []),
        (joined(without((0, 0)), box([-1, -1, -1], [0.1, 2, 2])), []),
        (scene(shelf=without((0, 0)), wall=box([-1, -1, -1], [0, 2, 2])), []),
        (scene(shelf=without((0, 0)), UCX_shelf=box(-1, 2)), ["error"]),
        (without((0, 0), (0, 1)), ["warning"]),
    ],
    ids=[
        *("wall", "roof", "wall and floor", "mirrored", "floor", "sheet"),
        *("buried", "against a wall", "in a collider", "module"),
    ],
)
def test_visible_hole(model, expected):
    assert verdicts(model, "visible-hole") == expected


def test_a_hole_that_touches_the_open_underside_in_a_vertex_is_seen():
    faces = triangles(without((1, 0)))
    on_one_corner = np.flatnonzero((faces[:, :, 1] == 0).sum(axis=1) == 1)
    for face in on_one_corner:
        assert verdicts(of_triangles(np.delete(faces, face, axis=0)), "visible-hole") == ["error"]
    assert len(on_one_corner) == 4


def test_a_flipped_face_fails_unless_it_is_hidden_in_an_open_shell():
    hut = without((1, 0))
    assert verdicts(flipped(hut, 0), "inconsistent-winding") == ["error"]
    assert verdicts(joined(flipped(hut, 0), box(-1, 2)), "inconsistent-winding") == ["warning"]
    for face in range(12):
        assert verdicts(flipped(CUBE, face), "inconsistent-winding") == ["error"]


def test_copies_without_area_do_not_fail():
    line = [[0, 0, 0], [1, 1, 1], [2, 2, 2]]
    assert verdicts(joined(line, line, line), "duplicate-face") == []
    assert verdicts(joined(square(), square()), "duplicate-face") == ["error"]


def a_face_in_view(model):
    """Pick a face with three neighbours. A sheet that loses one at its border is still a sheet."""
    view = np.array([1, 0.8, 0.3])
    for target in np.random.default_rng(0).uniform(*model.bounds, (100, 3)):
        if hit := model.pick(target + 1000 * view, -view):
            corners = triangles(model[hit.part].mesh)
            shared = (corners[:, :, None] == corners[hit.face]).all(axis=3).any(axis=1).sum(axis=1)
            if (shared == 2).sum() == 3:
                return hit
    pytest.fail("no such face is in view")


@pytest.mark.parametrize("damage", ["hole", "flip"])
@pytest.mark.parametrize("path", ASSETS)
def test_a_game_asset_passes_until_a_face_in_plain_view_is_damaged(corpus, path, damage):
    model = mc.load(corpus / path)
    rules = ("visible-hole", "inconsistent-winding", "duplicate-face", "inside-out")
    assert "error" not in verdicts(model, *rules)
    hit = a_face_in_view(model)
    corners = triangles(model[hit.part].mesh)
    if damage == "hole":
        mesh = of_triangles(np.delete(corners, hit.face, axis=0))
    else:
        mesh = flipped(of_triangles(corners), hit.face)
    parts = [replace(part, mesh=mesh) if part.name == hit.part else part for part in model]
    assert "error" in verdicts(model.with_parts(parts), *rules)
