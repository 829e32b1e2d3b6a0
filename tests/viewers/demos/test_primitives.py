import numpy as np

from meshclash.editor import Colors, Lines, Triangles
from meshclash_viewers.demos import PrimitivesDemo
from oracles.editing import drag


def put(demo, thing, x, y):
    drag(demo, thing.position, (x, y, 0))


def count(demo, color):
    return sum(isinstance(each, Lines) and each.color == color for each in demo.draw())


def test_closest_points():
    demo = PrimitivesDemo()
    put(demo, demo.point, -250, 35)
    assert demo.readout()["To small circle"] == "70.0"
    put(demo, demo.point, 240, 190)  # 30 and 40 from the corner
    assert demo.readout()["To tall box"] == "50.0"
    put(demo, demo.point, 330, 20)
    assert demo.readout()["To tall box"] == "inside"
    put(demo, demo.point, -530, -90)  # behind the ray
    assert demo.readout()["To ray"] == "100.0"


def test_the_ray_is_directed_by_its_tip_and_carried_by_its_origin():
    demo = PrimitivesDemo()
    put(demo, demo.tip, -380, -90)
    put(demo, demo.origin, -430, 160)
    assert demo.readout()["First hit"] == "t = 125.0"
    put(demo, demo.origin, 0, 100)
    assert demo.readout()["First hit"] == "t = 270.0"
    put(demo, demo.tip, -50, 300)
    assert demo.readout()["First hit"] == "none"
    demo.move(demo.tip, demo.origin.position)
    assert demo.readout()["First hit"] == "none"


def test_shapes_that_overlap_are_green():
    demo = PrimitivesDemo()
    (shared,) = [d for d in demo.draw() if isinstance(d, Triangles) and d.opacity == 0.5]
    corners = shared.positions.reshape(-1, 3)[:, :2]
    assert np.array_equal([corners.min(axis=0), corners.max(axis=0)], [(270, -110), (350, -65)])
    put(demo, demo.shapes["tall box"], 330, 200)
    assert count(demo, Colors.GREEN) == 0
    small = demo.shapes["small circle"]
    for x, y, green in (-220, -4, 0), (214, 200, 0), (-220, -6, 2), (216, 200, 2):
        put(demo, small, x, y)
        assert count(demo, Colors.GREEN) == green
