import numpy as np
import pytest

from meshclash.editor import PointerEvent, Viewport
from oracles.editing import CORNER, FRONT


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, CORNER.orbit(40, 0)),
        ({"button": "middle"}, CORNER.orbit(40, 0)),
        ({"button": "right"}, CORNER.pan(40, 0)),
        ({"shift": True}, CORNER.pan(40, 0)),
    ],
)
def test_a_drag_that_nothing_captures_moves_the_camera(keys, expected):
    viewport = Viewport(CORNER)
    for action, x in (("press", 100), ("drag", 140), ("release", 140)):
        viewport.send(PointerEvent(action, x, 100, **keys))
    assert viewport.camera.eye == pytest.approx(expected.eye)


def test_a_camera_animation_passes_between_and_ends_at_its_goal():
    viewport = Viewport(CORNER)
    viewport.fly_to(FRONT)
    assert viewport.tick(0.15)
    assert 0 < viewport.camera.eye[0] < CORNER.eye[0]
    viewport.tick(1)
    assert np.array_equal(viewport.camera.eye, FRONT.eye)
    assert not viewport.tick(1)
