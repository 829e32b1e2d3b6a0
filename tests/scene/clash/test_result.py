"""The volume and the places of a clash, against closed forms."""

import subprocess
import sys

import numpy as np
import pytest

import meshclash as mc
from oracles import messy
from oracles.assemblies import (
    CUBE,
    FLOOR,
    GROUND,
    HOLLOW,
    SIDES,
    box,
    clash_of,
    flipped,
    joined,
    moved,
    ring,
    shaft,
    translation,
    union,
    without_top,
)

BOLTS = box((0.1, 0.1, -0.1), (0.4, 0.4, 0.5)), box((0.6, 0.6, -0.2), (0.9, 0.9, 0.5))
FAR = messy.far_away(np.random.default_rng(0))


@pytest.mark.parametrize(
    ("a", "b", "volume"),
    [
        (CUBE, moved(CUBE, (0.5, 0.5, 0)), 0.25),
        (CUBE, moved(CUBE, (1, 0.5, 0)), 0),
        (CUBE, CUBE, 1),
        (flipped(HOLLOW), box((0, 0, -0.1), (1, 1, 1)), 0.1),
        (joined(CUBE, moved(CUBE, (0.5, 0, 0))), moved(GROUND, (0, 0, 0.5)), 0.75),
        (joined(CUBE, flipped(moved(CUBE, (2, 0, 0)))), moved(GROUND, (0, 0, 0.5)), 1),
        (without_top(CUBE, 1), moved(CUBE, 0.5), None),
        (FLOOR, moved(CUBE, -0.5), None),
    ],
)
def test_volume(a, b, volume):
    for pose, factor in (None, 1), (FAR, 1), (FAR @ np.diag([2, -1, 3, 1]), 6):
        expected = volume and pytest.approx(volume * factor, rel=1e-7)
        assert clash_of(a, b, pose, pose).volume == expected


def test_the_volume_of_hulls():
    assert clash_of(HOLLOW, CUBE, hull=True).volume == pytest.approx(1)


@pytest.mark.parametrize("pose", [np.eye(4), FAR])
@pytest.mark.parametrize(
    ("a", "b", "depths"),
    [
        (joined(*BOLTS), GROUND, [0.2, 0.1]),
        (union(CUBE, *BOLTS), GROUND, [0.2, 0.1]),  # the face between the bolts rests on the ground
        (joined(CUBE, *BOLTS), GROUND, [0.2, 0.1]),
        (joined(*BOLTS), without_top(GROUND, 1), [0.2, 0.1]),
        (joined(BOLTS[0], moved(box((0, 0, 0), (0.2, 0.2, 1)), -0.5)), FLOOR, [0.1, 0.1]),
        (BOLTS[0], box((0, 0, 0), (1, 1, 0.05)), [0.05]),  # in at one face and out at the other
        (HOLLOW, box((-0.5,) * 3, (1.5,) * 3), [0.6339746]),
        (CUBE, GROUND, [0]),
    ],
)
def test_places(a, b, depths, pose):
    clash = clash_of(a, b, pose, pose)
    assert [place.depth for place in clash.places] == pytest.approx(depths, rel=0.01)
    assert (clash.places[0].point == clash.point).all()
    for point, depth in clash.places:
        own = np.linalg.solve(pose, [*point, 1])[:3]
        assert a.signed_distance(own) <= 1e-8
        assert b.closest_point(own).distance >= depth / 2 or b is FLOOR


def test_an_overlap_within_the_tolerance_is_no_place():
    assert len(clash_of(joined(*BOLTS), GROUND, tolerance=0.15).places) == 1


@pytest.mark.parametrize("hull", [False, True])
def test_a_clearance_under_the_tolerance_is_honoured_or_gets_a_caveat(hull):
    def apart(gap, **options):
        return clash_of(CUBE, CUBE, None, translation(1 + gap, 0, 0), hull=hull, **options)

    assert apart(0.03, tolerance=0.1, clearance=0.05).kind == "near"
    assert apart(0.07, tolerance=0.1, clearance=0.05).passes
    assert apart(0, tolerance=0.1, clearance=0.05).passes
    assert apart(2e-6, clearance=5e-6).kind == "near"
    assert "cannot be judged" in apart(1e-9, clearance=1e-8).caveat


def test_braces_in_a_name_stay_text():
    coarse = mc.Mesh(CUBE.vertices, CUBE.faces, precision=0.1)
    parts = mc.Part("{b}", coarse), mc.Part("{0", coarse, translation(1, 0, 0))
    assert "of {b} and {0 are" in mc.Scene(parts).clashes()[0].caveat


def test_a_round_fit_is_faceted_unless_flat_faces_overlap_too():
    bore, pin = ring(1, 2, 1), moved(shaft(1, 6), turn=(0, 0, np.pi / SIDES))
    fit = clash_of(pin, bore)
    assert fit.faceted
    assert clash_of(messy.some_flipped(pin, np.random.default_rng(1)), bore).faceted
    collar = box((1.2, -0.2, 0.5 - fit.depth / 2), (1.6, 0.2, 1))
    clash = clash_of(joined(pin, collar), bore)
    assert clash.depth == pytest.approx(fit.depth, rel=0.01)
    assert not clash.faceted


@pytest.fixture
def cad(corpus):
    pytest.importorskip("cascadio")
    return corpus / "cad"


def test_a_fine_tessellation_tells_the_fits_apart(cad):
    scene = mc.load(cad / "fits.step", chord_error="0.005mm")
    found = {c.a: c for c in scene.clashes(parts="hub*", tolerance=1e-5, clearance=3e-5)}
    for diameter in 10, 80:
        assert found[f"hub_{diameter}_nominal"].passes
        assert found[f"hub_{diameter}_clearance"].gap == pytest.approx(2e-5, abs=5e-6)
        assert found[f"hub_{diameter}_interference"].depth == pytest.approx(5e-5, abs=5e-6)


def test_only_nominal_fits_are_faceted(cad):
    for name in "fits.step", "rev_c.step":
        for clash in mc.load(cad / name).clashes():
            is_nominal = clash.a == "seat" or clash.a.endswith("nominal")
            assert clash.passes or clash.faceted == is_nominal


def test_a_mesh_that_is_never_freed_leaves_no_warning_at_exit():
    program = """
import atexit, gc, meshclash as mc, trimesh
atexit.register(gc.freeze)
cube = trimesh.creation.box()
meshes = [mc.Mesh(cube.vertices + shift, cube.faces) for shift in (0, 0.5)]
(clash,) = mc.Scene([mc.Part(name, mesh) for name, mesh in zip("ab", meshes)]).clashes()
print(clash.volume)
meshes.append(meshes)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stderr, float(done.stdout)) == ("", pytest.approx(0.125))
