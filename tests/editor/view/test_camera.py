import math

import numpy as np
import pytest

from meshclash import ArgumentError
from meshclash.editor import Camera, box_edges
from oracles.editing import CORNER, FRONT


def test_the_field_of_view_spans_the_height_and_x_runs_right():
    top = 10 * math.tan(math.radians(FRONT.field_of_view / 2))
    assert FRONT.project([(0, 0, 0), (0, 0, top), (top, 0, 0)]) == pytest.approx(
        np.array([(319.5, 239.5), (319.5, -0.5), (559.5, 239.5)])
    )
    assert np.isnan(FRONT.project((0, -11, 0))).all()


def test_a_ray_goes_through_its_pixel():
    origin, direction = CORNER.ray(17, 402)
    assert CORNER.project(origin + 3 * direction) == pytest.approx([17, 402])


def test_zooming_keeps_what_is_under_the_pointer():
    point = CORNER.on_plane(100, 50, CORNER.target)
    zoomed = CORNER.zoom(0.5, 100, 50)
    assert zoomed.project(point) == pytest.approx([100, 50])
    assert zoomed.distance == pytest.approx(CORNER.distance / 2)


def test_panning_carries_the_target_with_the_pointer():
    moved = CORNER.pan(30, -20).project(CORNER.target) - CORNER.project(CORNER.target)
    assert moved == pytest.approx([30, -20])


def test_orbiting_keeps_its_distance_and_never_turns_over():
    camera = CORNER.orbit(123, 10_000)
    assert camera.distance == pytest.approx(CORNER.distance)
    assert camera.axes[1] @ camera.up > 0


@pytest.mark.parametrize(("size", "offset"), [(1, 0), (1e-4, 0), (1, 1e6), (1e9, -1e9)])
def test_framing_fills_the_view_at_any_size_and_position(size, offset):
    points = box_edges(np.array([(0, 0, 0), (1, 2, 3)]) * size + offset).reshape(-1, 3)
    pixels = CORNER.framing(points, margin=1).project(points)
    assert (pixels[:, 1].min(), pixels[:, 1].max()) == pytest.approx((-0.5, 479.5), abs=1e-3)
    assert 0 < pixels[:, 0].min() < pixels[:, 0].max() < 640


@pytest.mark.parametrize(
    "bad", [{"eye": (0, 0, 0)}, {"field_of_view": 180}, {"up": (0, 0, math.nan)}]
)
def test_an_impossible_camera_is_refused(bad):
    with pytest.raises(ArgumentError):
        Camera(**bad)


def test_an_orthographic_view_has_parallel_rays_and_one_scale():
    camera = Camera((3, -4, 2), (1, 0, 0), size=(640, 480), ortho=True)
    origin, direction = camera.ray(100, 50)
    points = origin + np.outer([1, 250, 400], direction)
    assert direction == pytest.approx(camera.forward)
    assert camera.project(points) == pytest.approx(np.tile([100, 50], (3, 1)))
    assert camera.pixel_size(points[0]) == pytest.approx(camera.pixel_size(camera.target))
    assert camera.zoom(0.5, 100, 50).project(points[1]) == pytest.approx([100, 50])
