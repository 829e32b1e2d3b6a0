"""Meshes as exporters spoil them get the verdict of the clean solids that they stand for."""

import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles import messy
from oracles.assemblies import (
    CUBE,
    HOLLOW,
    box,
    clash_of,
    finer,
    flipped,
    joined,
    moved,
    quad,
    shaft,
    translation,
)

ON_TOP = box((0.2, 0.2, 1), (0.8, 0.8, 1.6))
CORE = box((0.3, 0.3, 0.3), (0.7, 0.7, 0.7))
LAYERS = joined(*(box((0, 0, k / 10), (1, 1, (k + 1) / 10)) for k in range(10)))
SITE = np.array([500_000.1, 5_400_000.1, 0])


def turned(mesh, which):
    return mc.Mesh(mesh.vertices, np.where(which[:, None], mesh.faces[:, ::-1], mesh.faces))


def half_flipped(mesh):
    return turned(mesh, np.arange(len(mesh.faces)) % 2 == 0)


def sides(mesh, *normals):
    """Keep the faces that have one of the given normals."""
    return mc.Mesh(
        mesh.vertices, mesh.faces[(mesh.face_normals @ np.transpose(normals) > 0.9).any(1)]
    )


def two_sided_quads(mesh):
    """Add the back of a box, cut along the other diagonals, as a reversed quad is."""
    centre = mesh.bounds.mean(axis=0)
    return joined(mesh, mc.Mesh(2 * centre - mesh.vertices, mesh.faces))


def room():
    """Six slabs that seal a cavity from 0 to 1, and share their corners."""
    limits = (-0.2, 0, 1, 1.2)
    cells = [cell for cell in np.ndindex(3, 3, 3) if cell != (1, 1, 1)]
    return joined(*(box(np.take(limits, cell), np.take(limits, np.add(cell, 1))) for cell in cells))


X, Y, Z = np.eye(3)
WALLS = sides(CUBE, X, -X, Y, -Y, -Z)
LID = sides(finer(CUBE), Z)
FIN = quad((1, 0, 0), (1, 0, 0), (0, 0, 1))
CASES = {
    "half-flipped plates": (half_flipped(LAYERS), ON_TOP, "touching", 0),
    "a flipped lid with T-junctions": (joined(WALLS, flipped(LID)), ON_TOP, "touching", 0),
    "a flipped lid over a gap": (
        joined(WALLS, moved(flipped(LID), (0, 0, 0.01))),
        moved(ON_TOP, (0, 0, 0.01)),
        "touching",
        0,
    ),
    "hairline cracks": (
        half_flipped(messy.cracked(CUBE, np.random.default_rng(0))),
        ON_TOP,
        "touching",
        0,
    ),
    "in a half-flipped cavity": (half_flipped(HOLLOW), moved(CORE, (0, 0, -0.3)), "touching", 0),
    "in a cavity with a hole": (mc.Mesh(HOLLOW.vertices, HOLLOW.faces[:-1]), CORE, None, 0),
    "in a two-sided cavity": (two_sided_quads(HOLLOW), CORE, None, 0),
    "in an island in a cavity": (
        half_flipped(joined(HOLLOW, box((0.1,) * 3, (0.9,) * 3))),
        CORE,
        "enclosed",
        0.4,
    ),
    "in a room of blocks": (room(), CORE, None, 0),
    "in a half-flipped room of blocks": (half_flipped(room()), CORE, None, 0),
    "in the middle block": (half_flipped(joined(room(), CUBE)), CORE, "enclosed", 0.4),
    "in a nested outward shell": (joined(box((-1,) * 3, (2,) * 3), CUBE), CORE, "enclosed", 0.4),
    "in a nested outward shell with a flipped face": (
        turned(joined(box((-1,) * 3, (2,) * 3), CUBE), np.arange(24) == 20),
        CORE,
        "enclosed",
        0.4,
    ),
    "in the corner of two sheets": (
        sides(CUBE, -X, -Z),
        box((0, 0.3, 0), (0.3, 0.7, 0.3)),
        "touching",
        0,
    ),
    "in the corner of three sheets": (
        sides(CUBE, -X, -Y, -Z),
        box((0, 0, 0), (0.3,) * 3),
        "touching",
        0,
    ),
    "two-sided cubes": (
        messy.two_sided(CUBE, None),
        moved(messy.two_sided(CUBE, None), 0.5 * X),
        "overlapping",
        0.5,
    ),
    "in two-sided quads": (two_sided_quads(CUBE), CORE, "enclosed", 0.4),
    "layers": (LAYERS, moved(CUBE, 0.5 * X), "overlapping", 0.5),
    "layers that are a copy": (LAYERS, CUBE, "duplicate", 1),
    "in shells that run through each other": (
        joined(box((0, 0, 0), (0.6, 1, 1)), box((0.45, -0.1, -0.1), (1, 1.1, 1.1))),
        CORE,
        "enclosed",
        0.4,
    ),
    "behind a partition": (joined(CUBE, moved(sides(CUBE, Z), -0.5 * Z)), CORE, "enclosed", 0.4),
    "against a fin": (joined(CUBE, FIN), box((1, 0, 0.2), (1.5, 0.5, 0.7)), "touching", 0),
    "round a loose sheet": (joined(moved(CUBE, 3 * X), sides(CORE, Z)), CUBE, "overlapping", 0.3),
    "tiles without bottoms": (
        sides(box((0, 0, 0), (1, 1, 0.1)), X, -X, Y, -Y, Z),
        box((0.5, 0, 0), (2, 1, 0.1)),
        "overlapping",
        0.1,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_constructed_cases(name):
    a, b, kind, depth = CASES[name]
    pose = messy.far_away(np.random.default_rng(1))
    baked = [mc.Mesh(trimesh.transform_points(m.vertices, pose), m.faces) for m in (a, b)]
    for clash in clash_of(a, b), clash_of(b, a, pose, pose), clash_of(*baked):
        assert (clash and clash.kind) == kind
        if clash:
            assert clash.depth == pytest.approx(depth, rel=0.01, abs=1e-6)
            assert clash.caveat is None


@pytest.mark.parametrize("fault", messy.FAULTS)
@pytest.mark.parametrize("shape", messy.SHAPES)
def test_a_spoilt_part_is_judged_as_its_clean_union(shape, fault):
    for seed in range(3):
        rng = np.random.default_rng([seed, messy.FAULTS.index(fault)])
        mesh, solid = messy.random_part(rng, shape)
        neighbour = messy.random_neighbour(rng, solid)
        volume = (solid ^ messy.manifold_of(neighbour)).volume()
        clean, meshes = clash_of(messy.mesh_from(solid), neighbour), [fault(mesh, rng), neighbour]
        pose = messy.far_away(rng) if seed else None
        if seed == 2:
            meshes = [mc.Mesh(trimesh.transform_points(m.vertices, pose), m.faces) for m in meshes]
            meshes, pose = meshes[::-1], None
        clash = clash_of(*meshes, pose, pose)
        assert (clash and clash.kind) == (clean and clean.kind)
        assert bool(clash and not clash.passes) == (volume > 1e-9)
        if clash:
            assert clash.depth == pytest.approx(clean.depth, rel=0.05, abs=clash.tolerance)
            assert clash.volume == pytest.approx(volume, abs=1e-5)


def test_a_ball_passes_through_layers_that_are_thinner_than_the_tolerance():
    assert clash_of(LAYERS, CUBE, None, translation(0.5, 0, 0), tolerance=0.2).kind == "overlapping"


def test_the_mesh_queries_keep_to_the_winding_as_given():
    cube = messy.two_sided(CUBE, None)
    assert clash_of(cube, CORE).kind == "enclosed"
    assert not cube.contains([0.5, 0.5, 0.5])


@pytest.mark.parametrize(
    "mesh",
    [
        sides(CUBE, X, -X, -Z),  # a channel, or a block without three sides
        joined(CUBE, flipped(box((0.1, 0.1, 0.1), (0.9, 0.9, 1.2)))),  # shells that cancel
        joined(half_flipped(box((-1,) * 3, (2,) * 3)), CUBE),  # a cavity that is wound as a solid
    ],
)
def test_a_part_in_an_ambiguous_region_does_not_pass(mesh):
    clash = clash_of(CORE, mesh)
    assert (clash.kind, clash.passes) == ("near", False)
    assert clash.caveat.startswith("The mesh of b does not say whether it is solid where a lies")
    assert clash_of(mesh, CORE, None, translation(0, 0, mesh.bounds[0, 2] - 0.7)).passes


def test_float64_vertices_far_from_the_origin_are_judged_as_near_it():
    walls = box(SITE, SITE + [5, 0.3, 3]), box(SITE + [2, -3, 0], SITE + [2.3, 3, 3])
    clash = clash_of(*walls)
    assert (clash.kind, clash.depth, clash.caveat) == ("overlapping", pytest.approx(0.3), None)
    assert clash_of(box(SITE, SITE + 0.4), box(SITE + 0.5 * X, SITE + [0.9, 0.4, 0.4])) is None


@pytest.mark.parametrize("hull", [False, True])
def test_coordinates_that_are_too_coarse_give_a_caveat(hull):
    def shifted(precision, x, **options):
        cube = mc.Mesh(CUBE.vertices, CUBE.faces, precision=precision)
        scale = np.diag([10, 10, 10, 1])
        return clash_of(cube, cube, scale, scale @ translation(x, 0.2, 0.2), hull=hull, **options)

    assert shifted(1e-3, 0.999).passes
    assert shifted(1e-3, 0.999).tolerance == pytest.approx(0.02)
    assert "too coarsely" in shifted(1e-3, 0.999, tolerance=0.001).caveat
    assert "too coarsely" in shifted(0.05, 0.95).caveat
    assert not shifted(0.05, 0.95).passes
    assert shifted(0.05, 0.5).caveat is None


PLATE = box((-1, -1, 0.5), (2, 2, 0.5008))
WIRE = moved(shaft(0.0003, 1), (0.4, 0.4, 0.5), (0.5, 0.2, 0))


@pytest.mark.parametrize(
    ("a", "b", "kind"),
    [
        (PLATE, CUBE, "overlapping"),
        (PLATE, moved(CUBE, (1.99, 0, 0)), "overlapping"),
        (PLATE, moved(CUBE, (1.9991, 0, 0)), "touching"),
        (PLATE, moved(CUBE, (0, 0, 0.4999)), "touching"),
        (PLATE, moved(PLATE, (0.2, 0.2, 0.0001)), "touching"),
        (PLATE, box((0, 0, 0), (1, 0.0008, 1)), "overlapping"),
        (PLATE, box((0, 0, 0.5), (1, 0.0008, 1)), "touching"),
        (PLATE, WIRE, "overlapping"),
        (sides(PLATE, Z), WIRE, "overlapping"),
        (WIRE, CUBE, "enclosed"),
    ],
)
def test_a_part_thinner_than_the_tolerance_clashes_if_it_cuts_in(a, b, kind):
    pose = messy.far_away(np.random.default_rng(2))
    assert clash_of(a, b, tolerance=0.001).kind == kind
    assert clash_of(b, a, pose, pose, tolerance=0.001).kind == kind


@pytest.mark.parametrize("faces", [[[0, 0, 0]], [[0, 1, 2]], [[0, 1, 3], [3, 1, 0]]])
def test_a_part_with_no_area_or_no_volume_is_still_found_inside(faces):
    corners = [[0.5, 0.5, 0.5], [0.6, 0.5, 0.5], [0.7, 0.5, 0.5], [0.5, 0.7, 0.5]]
    clash = clash_of(mc.Mesh(corners, faces), CUBE)
    assert (clash.kind, clash.volume, len(clash.places)) == ("enclosed", None, 1)
