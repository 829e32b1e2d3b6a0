import numpy as np

from meshclash import geometry
from meshclash.editor import Colors, Lines
from meshclash_viewers.demos import TrianglesDemo
from meshclash_viewers.demos.triangles import FIXED
from oracles.editing import drag, press


def green(demo):
    """The names of the triangles that are outlined in green. The others must be red."""
    outlines = [
        each for each in demo.draw() if isinstance(each, Lines) and len(each.positions) == 3
    ]
    colors = {
        name: next(each.color for each in outlines if np.array_equal(each.positions[:, 0], corners))
        for name, corners in FIXED.items()
    }
    assert set(colors.values()) <= {Colors.GREEN, Colors.RED}
    return "".join(name for name in colors if colors[name] == Colors.GREEN)


def test_the_textbook_alone_calls_the_coplanar_triangle_a_hit():
    demo = TrianglesDemo()
    assert demo.corners.tolist() == [[3, 5, 7], [6, 2, -2], [-9, -7, -5]]
    assert green(demo) == "B"
    demo.settings["textbook"] = True
    assert green(demo) == "BD"
    assert demo.readout() == {"A": "apart", "B": "intersects", "C": "apart", "D": "false hit"}


def test_the_colours_follow_a_drag():
    demo = TrianglesDemo()
    camera, right = demo.camera, demo.camera.axes[0]
    drag(demo, (0, 0, 0), 15 * right)
    assert np.allclose(demo.blue.position, 15 * right) and demo.camera is camera
    assert green(demo) == "A"
    press(demo, "r")
    assert green(demo) == "B"


def test_a_drag_can_stay_exactly_in_the_plane():
    demo = TrianglesDemo()
    demo.settings["keep-in-plane"] = demo.settings["textbook"] = True
    drag(demo, (0, 0, 0), (-3.3, -1.7, 4.1))
    assert demo.blue.position.any() and not geometry.orient3d(*FIXED["D"], demo.corners).any()
    assert demo.readout()["D"] == "false hit"
    drag(demo, demo.blue.position, FIXED["D"].mean(axis=0))
    assert demo.readout()["D"] == "intersects"
