import numpy as np
import pytest

from meshclash.editor import Colors, Lines, PointerEvent, Triangles
from meshclash_viewers.demos import AABBDemo
from meshclash_viewers.demos.aabb import ROOM
from oracles.editing import press


def wireframes(demo):
    corners = [each.positions.reshape(-1, 3) for each in demo.draw() if isinstance(each, Lines)]
    return [np.array([each.min(axis=0), each.max(axis=0)]) for each in corners]


def tops(demo, color):
    """The corners of the top and bottom of each box in a colour; those sides are not shaded."""
    found = [d.positions for d in demo.draw() if isinstance(d, Triangles) and d.color == color]
    return found[0].reshape(-1, 12, 3)


def overlapping_pairs(bounds):
    low, high = bounds[:, 0], bounds[:, 1]
    return np.argwhere(np.triu(((low[:, None] <= high) & (low <= high[:, None])).all(axis=2), 1))


def nearest_box(bounds, origin, direction):
    spans = (bounds - origin) / direction
    enter, leave = spans.min(axis=1).max(axis=1), spans.max(axis=1).min(axis=1)
    return np.where(enter <= leave, enter, np.inf).argmin()


@pytest.mark.parametrize("drifted", [False, True])
def test_a_click_shows_the_nearest_box_inside_its_nested_ancestors(drifted):
    demo = AABBDemo()
    demo.settings["drift"] = drifted
    demo.tick(2.0)
    bounds = demo.swarm.bounds
    for pixel in demo.camera.project(bounds[::7].mean(axis=1)):
        demo.send(PointerEvent("click", *pixel))
        assert demo.selected == nearest_box(bounds, *demo.camera.ray(*pixel))
        lit = tops(demo, Colors.YELLOW)[0]
        assert np.array_equal([lit.min(axis=0), lit.max(axis=0)], bounds[demo.selected])
        nest = np.array([bounds[demo.selected], *wireframes(demo)])
        assert (np.diff(nest[:, 0], axis=0) < 0).all() and (np.diff(nest[:, 1], axis=0) > 0).all()
        assert (nest[-1, 0] < bounds).all() and (bounds < nest[-1, 1]).all()
        assert demo.readout()["Ancestors"] == str(len(nest) - 1)
    demo.send(PointerEvent("click", 0, 0))
    assert demo.selected is None and not wireframes(demo)


def test_the_tree_and_the_red_boxes_follow_the_drift():
    demo = AABBDemo()
    demo.settings["boxes"] = 400
    start = demo.swarm.bounds
    demo.send(PointerEvent("click", 0, 0))
    assert not demo.tick(0.1)
    press(demo, "space")
    assert all(demo.tick(0.1) for _ in range(100))
    bounds, tree = demo.swarm.bounds, demo.swarm.tree
    tree.validate()
    assert (bounds != start).all() and (np.abs(bounds) <= ROOM[1] + 1e-12).all()
    assert np.array_equal([tree.bounds(id) for id in tree], bounds)
    pairs = overlapping_pairs(bounds)
    assert demo.readout()["Overlaps"] == str(len(pairs))
    assert np.array_equal(tops(demo, Colors.RED).min(axis=1), bounds[np.unique(pairs), 0])


@pytest.mark.parametrize(("boxes", "depth", "shown"), [(64, 0, 1), (64, 3, 8), (1, 16, 1)])
def test_the_tree_is_shown_at_a_depth(boxes, depth, shown):
    demo = AABBDemo()
    for name, value in {"boxes": boxes, "depth": depth, "tree": True}.items():
        demo.settings[name] = value
    (level,) = [d for d in demo.draw() if isinstance(d, Lines) and d.color == Colors.WHITE]
    assert len(level.positions) == 12 * shown
