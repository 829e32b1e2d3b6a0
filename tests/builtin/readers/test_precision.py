"""The precision of a file covers what its rounding did, and not much more."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from trimesh import creation

from files import writers

BOX, BALL = creation.box(), creation.icosphere(1)
SITE = np.array([500_123.456, 5_000_765.432, 210.987])
WRITERS = {
    "a.obj": writers.obj,
    "a.off": writers.off,
    "a.ply": writers.ply,
    "a.dae": writers.dae,
    "a.stl": lambda points, faces: writers.stl("a", points, faces),
    "a.3mf": lambda points, faces: writers.threemf(
        f'<object id="1">{writers.mesh_3mf(points, faces)}</object>'
    ),
}


def printed(points, form):
    return np.array([[form.format(each) for each in point] for point in points])


def tilted(size=1.0, centre=0.0, seed=0, shape=BOX):
    return (
        Rotation.random(random_state=np.random.default_rng(seed)).apply(shape.vertices + 0.1) * size
        + centre
    )


@pytest.fixture
def mesh(read):
    def mesh(words, faces=BOX.faces, name="a.obj"):
        (part,) = read(name, WRITERS[name](words, faces)).scene
        return part.mesh

    return mesh


@pytest.mark.parametrize(
    ("form", "kind", "size", "centre"),
    [
        ("{:.6f}", float, 0.005, 0),
        ("{:.6f}", float, 0.0001, 0),
        ("{:.4f}", float, 0.01, 0),
        ("{:.6f}", float, 1, SITE),
        ("{:.3f}", float, 1, SITE),
        ("{:g}", float, 1, 300),
        ("{:e}", float, 1, 3000),
        ("{:.6f}", np.float32, 1, 3000),
        ("{:.6f}", np.float32, 10, SITE),
        ("{:.17g}", np.float32, 1, 3000),
        ("{:.9g}", np.float32, 1, 3000),
        ("{!s}", np.float32, 1, 3000),
    ],
)
def test_it_bounds_the_rounding_closely(mesh, form, kind, size, centre):
    for seed in range(10):
        points = tilted(size, centre, seed)
        loaded = mesh(printed(points.astype(kind), form))
        moved = np.linalg.norm(loaded.vertices - points, axis=1).max()
        assert moved <= loaded.precision < 6 * moved, seed


@pytest.mark.parametrize("name", WRITERS)
def test_six_decimals_in_each_format(mesh, name):
    assert 0.86e-6 < mesh(printed(tilted(0.005), "{:.6f}"), name=name).precision < 0.88e-6


@pytest.mark.parametrize("name", WRITERS)
def test_float64_keeps_every_digit_far_from_the_origin(mesh, name):
    points = tilted(centre=SITE)
    loaded = mesh(points, name=name)
    assert np.array_equal(loaded.vertices[loaded.faces], points[BOX.faces])
    assert 0 < loaded.precision < 1e-9


@pytest.mark.parametrize("form", ["{:g}", "{:.6f}", "{:e}", "{:.17g}", "{!s}"])
@pytest.mark.parametrize(
    "points",
    [
        writers.POINTS,
        writers.POINTS * 1000 + [0.5, 0, 0],
        writers.POINTS + [0.999, 0.12, 0.3],
        np.array([[1, 2, 3], [14, 5, 6], [7, 28, 9], [3, 1, 4], [8, 6, 17]]) / 100,
    ],
)
def test_short_numbers_are_exact(mesh, points, form):
    assert mesh(printed(points, form), writers.TRIANGLES).precision == 0


@pytest.mark.parametrize("form", ["{:.6f}", "{:.17g}", "{!s}"])
@pytest.mark.parametrize("centre", [SITE, [500_000.25, 5_000_001, 0]])
def test_boxes_on_a_grid_far_from_the_origin_are_exact(mesh, centre, form):
    assert mesh(printed(BOX.vertices + centre, form)).precision == 0


def test_a_design_on_a_grid_is_exact_if_zeros_follow(mesh):
    points = np.round(tilted(50, shape=BALL), 2)
    assert mesh(printed(points, "{:.6f}"), BALL.faces).precision == 0
    assert mesh(printed(points, "{:.2f}"), BALL.faces).precision == pytest.approx(0.0087, 0.01)


def test_significant_digits_make_a_far_part_coarser(read):
    near, far = (writers.stl("a", printed(tilted(1, x), "{:g}"), BOX.faces) for x in (3, 300))
    precisions = [part.mesh.precision for part in read("a.stl", near + far).scene]
    assert precisions == pytest.approx([0.9e-5, 0.9e-3], rel=0.05)


@pytest.mark.parametrize(
    ("points", "low", "high"),
    [
        (tilted(centre=SITE), 1e-10, 1e-9),
        (BOX.vertices + [500_000, 5_000_000, 0], 1e-10, 1e-9),
        (tilted(centre=3000).astype(np.float32), 2e-4, 4e-4),
    ],
)
def test_binary_doubles_are_float64_unless_they_were_widened(read, points, low, high):
    (part,) = read("a.ply", writers.binary_ply(points, BOX.faces)).scene
    assert low < part.mesh.precision < high


def test_a_text_ply_float_is_float32_only_if_that_keeps_its_digits(read):
    def vertices(words):
        content = writers.ply(words, BOX.faces).replace(b"double", b"float")
        return read("a.ply", content).scene["a"].mesh.vertices

    single, survey = tilted().astype(np.float32), printed(tilted(centre=SITE), "{:.1f}")
    assert np.array_equal(vertices(printed(single, "{:.9g}")), single)
    assert np.array_equal(vertices(survey), survey.astype(float))


@pytest.mark.parametrize(("overlap", "kind"), [(0, "touching"), (2e-5, "overlapping")])
def test_six_decimals_neither_invent_nor_hide_a_clash(read, overlap, kind):
    turn, step = (
        Rotation.random(random_state=np.random.default_rng(1)),
        np.array([0.005 - overlap, 0.0007, 0.0004]),
    )
    cubes = (printed(turn.apply(BOX.vertices * 0.005 + n * step), "{:.6f}") for n in range(6))
    content = b"".join(b"o cube\n" + writers.obj(each, BOX.faces - 9) for each in cubes)
    assert [clash.kind for clash in read("a.obj", content).scene.clashes()] == [kind] * 5
