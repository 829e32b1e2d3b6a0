import base64
import io

import numpy as np
import pytest
import trimesh
from PIL import Image

import meshclash as mc
from meshclash.builtin.reports.html.camera import PANEL_SIZE, axes_towards
from meshclash.builtin.reports.html.framing import whole_view
from meshclash.builtin.reports.html.pictures import SceneRenderer
from meshclash.plugins import Finding
from oracles.faults import (
    TURN,
    ball,
    box,
    findings,
    flipped,
    joined,
    of_triangles,
    pose,
    scene,
    triangles,
)


def pixels(url):
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    return np.asarray(image.convert("RGB"), int)


def redness(image):
    return image[..., 0] - image[..., 1:].max(axis=-1)


def fault(**fields):
    return Finding(rule="mine", severity="error", message="", **fields)


def test_a_ball_is_seen_as_its_closed_form():
    fine = of_triangles(trimesh.creation.icosphere(4).triangles)
    part = mc.Part("ball", fine, TURN @ pose(scale=[-3, 3, 3]))
    view = whole_view([part], axes_towards(np.array([0.6, 0, 0.8]), np.eye(3)[1]))
    buffer = view.render(part)
    column, row, depth = view.project(TURN[:3, 3])
    rows, columns = np.indices((PANEL_SIZE, PANEL_SIZE)) + 0.5
    radius = 3 / view.radius
    apart = np.hypot(columns - column, rows - row) / (PANEL_SIZE / 2)
    inner = apart < 0.9 * radius
    assert np.allclose(
        buffer.depth[inner], depth - np.sqrt(radius**2 - apart[inner] ** 2), atol=0.05
    )
    assert buffer.light[inner].all()
    assert (buffer.face[apart > 1.001 * radius] == -1).all()
    assert np.array_equal(buffer.light > 0, buffer.face >= 0)


@pytest.mark.parametrize(
    ("face", "matrix"),
    [(0, TURN), (100, pose(1e7, [-1, 2, 1])), (200, pose(scale=1e-9)), (300, pose(scale=1e12))],
)
def test_the_close_up_faces_the_fault_wherever_it_is(face, matrix):
    model = scene(part=(joined(ball(), triangles(ball())[face]), matrix))
    (finding,) = findings(model, "duplicate-face")
    red = redness(pixels(SceneRenderer(model).finding(finding))) > 80
    assert red[200, 600]
    assert 0 < red[:, :400].sum() < red[:, 400:].sum() < 0.3 * 400**2


def test_a_buried_fault_shows_through_paler():
    inner = triangles(box(0.4, 0.6))[0]
    model = scene(part=joined(box(), inner))
    buried = fault(part="part", faces=(12,), point=tuple(inner.mean(axis=0)))
    assert 10 < redness(pixels(SceneRenderer(model).finding(buried)))[200, 600] < 80


def test_what_cannot_be_cast_is_left_out():
    broken = [[0, 0, 0], [1, 0, 0], [np.nan, 1e200, np.inf]]
    speck = of_triangles([[1, 1, 1]] * 3)
    model = scene(some=joined(box(), broken), none=of_triangles(broken), speck=speck)
    renderer = SceneRenderer(model)
    for drawn in (
        fault(part="some", faces=(12,), point=(0, 0, 0)),
        fault(part="speck", faces=(0,), point=(1, 1, 1)),
        fault(point=(1, 1, 1)),
    ):
        assert redness(pixels(renderer.finding(drawn))).max() > 30
    assert pixels(renderer.finding(fault(part="some"))).std() > 10
    assert renderer.finding(fault(part="none", faces=(0,))) == renderer.finding(fault()) == ""


def test_only_the_fault_is_marked():
    holed = of_triangles(triangles(box())[1:])
    (hole,) = findings(scene(part=holed), "open-boundary")
    alone, beside_flipped_faces = (
        pixels(SceneRenderer(scene(part=mesh)).finding(hole))
        for mesh in (holed, flipped(holed, range(3, 11)))
    )
    assert abs(alone - beside_flipped_faces).mean() < 0.1
    # The hole's three edges are thin lines, and the sound faces beside them are not tinted.
    assert 0.005 < (redness(alone[:, :400]) > 10).mean() < 0.04


def test_a_finding_about_a_whole_part_marks_nothing():
    middle = (0.5, 0.5, 0.5)
    budget = fault(part="part", points=(middle,), point=middle, whole=True)
    assert redness(pixels(SceneRenderer(scene(part=box())).finding(budget))).max() < 10


@pytest.mark.parametrize("matrix", [np.eye(4), TURN, TURN @ pose(1e4, [-1e-2, 1e-2, 1e-2])])
def test_a_buried_clash_is_cut_through(matrix):
    model = scene(block=(box(), matrix), core=(box(0.45, 0.55), matrix))
    (clash,) = model.clashes()
    cut = pixels(SceneRenderer(model).clash(clash))[:, 400:]
    rows, columns = np.nonzero(redness(cut) > 150)
    # The core's section is a square, which is filled and upright whatever the pose.
    assert len(rows) > 0.05 * 400**2
    assert (np.ptp(rows), np.ptp(columns)) == pytest.approx([len(rows) ** 0.5] * 2, rel=0.05)
    assert redness(cut)[20, 20] < -30


def test_the_cut_of_a_duplicate_is_filled_by_it():
    model = scene(part=box(), copy=box())
    (finding,) = findings(model, "part-clash")
    assert (redness(pixels(SceneRenderer(model).finding(finding))[:, 400:]) > 150).mean() > 0.15


def test_the_cut_shows_a_thin_overlap_or_gap_between_both_parts():
    for shift in (-1e-3, 1e-3):
        model = scene(a=box(), b=(box(-1, 2), pose([2 + shift, 0, 0])))
        (clash,) = model.clashes(clearance=0.01)
        cut = pixels(SceneRenderer(model).clash(clash))[:, 410:]
        amber = (cut[..., 1] - cut[..., 2] > 80).mean()
        blue = (cut[..., 2] - cut[..., 0] > 45).mean()
        assert min(amber, blue) > 0.1
        assert (redness(cut) > 120).sum() > 150


def test_sheets_and_contacts_get_a_close_up():
    sheet = of_triangles([[0.5, -1, -1], [0.5, 3, 0], [0.5, 0, 3]])
    model = scene(a=box(), sheet=sheet, b=(box(), pose([1, 0, 0])))
    renderer = SceneRenderer(model)
    for url in (renderer.clash(model.clashes()[0]), renderer.pair("a", "b", [1, 1, 1])):
        assert redness(pixels(url))[:, 400:].max() > 80
