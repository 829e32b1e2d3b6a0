import base64
import io

import numpy as np
import pytest
from PIL import Image

import meshclash as mc
from meshclash.builtin.reports.html.camera import PANEL_SIZE, axes_towards
from meshclash.builtin.reports.html.framing import whole_view
from meshclash.builtin.reports.html.pictures import SceneRenderer
from meshclash.plugins import Finding
from oracles.faults import TURN, ball, box, findings, joined, of_triangles, pose, scene, triangles


def pixels(url):
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    return np.asarray(image.convert("RGB"), int)


def redness(image):
    return image[..., 0] - image[..., 1:].max(axis=-1)


def fault(**fields):
    return Finding(rule="mine", severity="error", message="", **fields)


def test_a_ball_is_seen_as_its_closed_form():
    part = mc.Part("ball", ball(), TURN @ pose(scale=[-3, 3, 3]))
    view = whole_view([part], axes_towards(np.array([0.6, 0, 0.8])))
    buffer = view.render(part)
    column, row, depth = view.project(TURN[:3, 3])
    rows, columns = np.indices((PANEL_SIZE, PANEL_SIZE)) + 0.5
    radius = 3 / view.radius
    apart = np.hypot(columns - column, rows - row) / (PANEL_SIZE / 2)
    inner = apart < 0.9 * radius
    assert np.allclose(
        buffer.depth[inner], depth - np.sqrt(radius**2 - apart[inner] ** 2), atol=0.05
    )
    assert buffer.front[inner].all()
    assert (buffer.face[apart > 1.001 * radius] == -1).all()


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
