import numpy as np
import pytest

from meshclash.editor import Colors, Solid
from meshclash_viewers.demos import GJKDemo
from meshclash_viewers.demos.gjk import SHAPES
from oracles.editing import drag


@pytest.fixture
def demo():
    """Seen from the front, with a blue ball of radius 1 and a box whose top is at z = -9.1."""
    demo = GJKDemo()
    demo.settings["shape"] = "sphere"
    demo.move(demo.others["box"], (0, 0, -10))
    demo.camera = demo.camera.seen_from((0, -1, 0))
    demo.frame_all()
    return demo


@pytest.mark.parametrize(("z", "expected"), [(-6, "gap 2.100"), (-8.35, "depth 0.250")])
def test_gap_and_depth(demo, z, expected):
    demo.move(demo.blue, (0, 0, z))
    assert demo.readout()["Box"] == expected


def test_a_shape_follows_the_pointer(demo):
    demo.settings["shape"], demo.settings["tilt"] = "box", 0
    drag(demo, (0, -0.8, 0), (0, -0.8, -5))
    assert demo.blue.position == pytest.approx([0, 0, -5], abs=1e-6)
    assert demo.readout()["Box"] == "gap 3.200"


def test_the_cast_stops_at_the_first_shape(demo):
    demo.move(demo.ball, (0, 0, 5))
    drag(demo, demo.goal.position, (0, 0, -14))
    assert demo.readout()["Cast"] == "hits after 3.50"
    ghost = [each for each in demo.draw() if isinstance(each, Solid)][-1]
    assert ghost.color == Colors.VIOLET and ghost.pose[:3, 3] == pytest.approx([0, 0, 1.5])
    for goal in (0, 0, 2), (0, 0, 5):
        demo.move(demo.goal, goal)
        assert demo.readout()["Cast"] == "meets nothing"
    demo.move(demo.ball, (0, 0, 1))
    assert demo.readout()["Cast"] == "hits after 0.00"


def test_a_warm_start_saves_iterations_along_a_drag(demo):
    counts = []
    for x in np.linspace(0.5, 0.9, 30):  # just above the box, and off its centre
        demo.move(demo.blue, (x, 0, -8.05))
        cold, _, warm, _ = demo.readout()["Box test"].split()
        counts.append((int(cold), int(warm)))
    cold, warm = np.median(counts, axis=0)
    assert warm == 1 < cold


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_drawn_as_itself(demo, shape):
    demo.settings["shape"] = shape
    assert demo.draw()[0].mesh.bounds == pytest.approx(SHAPES[shape].bounds)
