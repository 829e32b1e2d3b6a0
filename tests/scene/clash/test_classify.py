"""The classification of a pair, against closed forms and manifold3d."""

import re

import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles.assemblies import (
    CASES,
    CUBE,
    FLATS,
    GROUND,
    SIDES,
    box,
    clash_of,
    depth_inside,
    finer,
    mesh_of,
    moved,
    rigid_motion,
    ring,
    sampled_depth,
    shaft,
    translation,
)
from oracles.corpus import REPORTED


def assert_is(clash, kind, depth):
    assert (clash and clash.kind) == kind
    assert 0.99 * depth <= (clash.depth if clash else 0) <= depth * (1 + 1e-9)


@pytest.mark.parametrize("name", CASES)
def test_kind_and_depth_as_built_and_anywhere(name):
    a, b, kind, depth = CASES[name]
    rng = np.random.default_rng(4)
    for pose in None, *(rigid_motion(rng, max_shift) for max_shift in (0, 1, 10, 1e6)):
        assert_is(clash_of(a, b, pose, pose), kind, depth)
        assert_is(clash_of(b, a, pose, pose), kind, depth)


@pytest.mark.parametrize("name", CASES)
def test_neither_the_triangles_nor_the_scale_nor_a_mirror_matter(name):
    a, b, kind, depth = CASES[name]
    pose = rigid_motion(np.random.default_rng(5), 1)
    assert_is(clash_of(finer(a), finer(b, 2), pose, pose), kind, depth)
    assert_is(clash_of(a, b, pose, pose, tolerance=0), kind, depth)
    for factor in 1e-30, -3.0, 1e30:
        scaled = np.diag([factor, factor, factor, 1]) @ pose
        assert_is(clash_of(a, b, scaled, scaled), kind, depth * abs(factor))


@pytest.mark.parametrize(
    "name", [name for name in CASES if CASES[name].depth and not re.search("sheet|fin ", name)]
)
def test_the_point_is_the_centre_of_a_ball_in_both(name):
    a, b, _, _ = CASES[name]
    clash = clash_of(a, b)
    for mesh in a, b:
        assert mesh.closest_point(clash.point).distance >= clash.depth / 2
        assert "flipped" in name or mesh.contains(clash.point)


def test_float32_rounding_is_not_an_overlap():
    rng = np.random.default_rng(6)
    for name in "resting boxes", "boxes face to face", "an exact fit", "filling a cavity":
        pose = rigid_motion(rng, 3000)
        baked = [
            mc.Mesh(trimesh.transform_points(mesh.vertices, pose).astype(np.float32), mesh.faces)
            for mesh in CASES[name][:2]
        ]
        assert clash_of(*baked).kind == "touching"


@pytest.mark.parametrize(
    ("name", "kind", "depth"),
    [("cubes_face_to_face", "touching", 0), ("flush_walls_overlap_50mm", "overlapping", 0.05)],
)
def test_faults_reported_of_other_libraries(name, kind, depth):
    given = REPORTED[name]["input"]
    assert_is(
        clash_of(*(mc.Mesh(given[k]["vertices"], given[k]["faces"]) for k in "ab")), kind, depth
    )


def test_a_stretched_pose_is_measured_in_the_world():
    plate = np.diag([100, 100, 0.01, 1])
    assert_is(clash_of(CUBE, CUBE, plate, translation(3, 3, 0.004)), "overlapping", 0.006)
    assert clash_of(CUBE, CUBE, plate, translation(3, 3, 0.26), clearance=1).gap == pytest.approx(
        0.25
    )


def test_a_deeper_spot_is_found_along_an_even_overlap():
    """Thousands of faces overlap equally deeply, and one vertex is a fifth deeper."""
    slab = finer(box((0, 0, -0.01), (8, 8, 1)), 5)
    bottom = np.flatnonzero(slab.vertices[:, 2] == -0.01)
    for vertex in np.random.default_rng(7).choice(bottom[bottom > 1000], 4):
        vertices = slab.vertices.copy()
        vertices[vertex, 2] = -0.012
        assert 0.0117 < clash_of(mc.Mesh(vertices, slab.faces), GROUND).depth <= 0.012


def test_a_mesh_that_is_nearly_half_holes_still_overlaps():
    globe = trimesh.creation.icosphere(2)
    kept = np.random.default_rng(8).random(len(globe.faces)) > 0.3
    clash = clash_of(mc.Mesh(globe.vertices, globe.faces[kept]), box((-2, -2, -2), (2, 2, 0.5)))
    assert clash.kind == "overlapping"
    assert 1 < clash.depth <= 1.5


@pytest.mark.parametrize(
    ("shift", "options", "expected"),
    [
        (-0.01, {"tolerance": 0.02}, ("touching", 0.01, 0)),
        (-0.01, {"tolerance": 0.009}, ("overlapping", 0.01, 0)),
        (-1e-9, {"tolerance": 0}, ("overlapping", 1e-9, 0)),
        (1e-6, {}, ("touching", 0, 1e-6)),
        (0.01, {"tolerance": 0.02}, ("touching", 0, 0.01)),
        (0.25, {"clearance": 0.3}, ("near", 0, 0.25)),
        (0.25, {"clearance": 0.25}, None),
        (1e-9, {"tolerance": 0}, None),
    ],
)
def test_tolerance_and_clearance(shift, options, expected):
    pose = rigid_motion(np.random.default_rng(9), 5)
    clash = clash_of(CUBE, CUBE, pose, pose @ translation(1 + shift, 0.5, 0.5), **options)
    found = clash and (clash.kind, clash.depth, clash.gap)
    assert found == (expected and pytest.approx(expected, abs=1e-13))
    if clash:
        assert np.linalg.solve(pose, [*clash.point, 1])[0] == pytest.approx(1 + shift / 2)


def test_a_part_thinner_than_the_tolerance_is_enclosed_only_if_buried():
    shim = box((0.4, 0.4, 0), (0.6, 0.6, 0.01))
    assert clash_of(CUBE, shim, None, translation(0, 0, 0.995), tolerance=0.05).kind == "touching"
    assert clash_of(CUBE, shim, None, translation(0, 0, 0.5), tolerance=0.05).kind == "enclosed"


def test_the_default_tolerance_is_the_smaller_parts_own():
    pose = rigid_motion(np.random.default_rng(10), 1e5) @ np.diag([2, 2, 2, 1])
    clash = clash_of(CUBE, box((1, 0, 0), (4, 4, 4)), pose, pose)
    assert clash.tolerance == pytest.approx(2e-5 * np.sqrt(3))
    far = moved(CUBE, (1e6, 0, 0))
    assert clash_of(far, moved(far, (0, 1, 0))).tolerance >= np.spacing(np.float32(1e6))


def test_facets_explain_an_exact_fit_out_of_phase_but_no_press_fit():
    bore, turn = ring(1, 2, 1), (0, 0, np.pi / SIDES)
    exact, pressed = (clash_of(moved(shaft(radius, 6), turn=turn), bore) for radius in (1, 1.01))
    assert exact.facet_error == pytest.approx(2 * (1 - FLATS), rel=0.02)
    assert 0 < exact.depth < exact.facet_error
    assert pressed.depth > pressed.facet_error
    assert clash_of(*CASES["a pin through a thin plate"][:2]).facet_error == 0


def test_hulls_fill_hollows():
    a, b, *_ = CASES["a loose fit"]
    assert clash_of(a, b) is None
    assert clash_of(a, b, hull=True).depth == pytest.approx(2.99 * FLATS, rel=1e-3)
    for x, kind in (0.9, "overlapping"), (1, "touching"), (1.1, "near"), (1.3, None):
        clash = clash_of(CUBE, CUBE, None, translation(x, 0, 0), hull=True, clearance=0.2)
        assert (clash and clash.kind) == kind
        assert not clash or clash.gap - clash.depth == pytest.approx(x - 1, abs=1e-8)


def test_depths_of_real_parts_agree_with_their_boolean_intersection(corpus):
    shapes = []
    for name in "featuretype.ply", "plate_holes.stl", "spot.obj":
        shape = mc.load(corpus / name).parts[0].mesh.to_trimesh()
        shape = trimesh.Trimesh((shape.vertices - shape.bounds.mean(0)) / shape.scale, shape.faces)
        shapes.append(shape)
    rng, clashing = np.random.default_rng(11), 0
    for index in range(12):
        a, b, pose = shapes[index % 3], shapes[index // 4], rigid_motion(rng, 0.25)
        clash = clash_of(mesh_of(a), mesh_of(b), None, pose)
        common = trimesh.boolean.intersection([a, b.copy().apply_transform(pose)])
        assert bool(clash) == bool(len(common.faces))
        if clash:
            clashing += 1
            assert clash.depth >= 0.95 * sampled_depth(common)
            assert clash.depth / 2 <= depth_inside(common, clash.point[None])[0] + 1e-6
    assert clashing >= 8
