"""The sample models have the faults that meshes/README.md lists, and no others."""

import itertools
import runpy

import numpy as np
import pytest
from manifold3d import Manifold, Mesh64

import meshclash as mc
from oracles.corpus import ROOT

MESHES = ROOT / "meshes"


def rules_broken(name):
    (file,) = mc.check(MESHES / name, "default").files
    return {finding.rule for finding in file.findings}


def test_the_ring_breaks_eight_rules_and_the_others_none():
    assert rules_broken("defects.obj") == {
        *("open-boundary", "inconsistent-winding", "duplicate-face", "nonmanifold-edge"),
        *("degenerate-face", "hairline-crack", "non-finite-vertex", "self-intersection"),
    }
    assert rules_broken("vase.glb") == rules_broken("gearbox.glb") == set()


def solid(part):
    """In millimetres."""
    points, corners = np.unique(part.mesh.vertices, axis=0, return_inverse=True)
    faces = corners.ravel()[part.mesh.faces].astype(np.uint64)
    return Manifold(Mesh64(points, faces)).transform(1000 * part.pose[:3])


def test_booleans_find_just_the_planted_overlaps():
    solids = {part.name: solid(part) for part in mc.load(MESHES / "gearbox.glb")}
    shares = {
        (a, b): (solids[a] ^ solids[b]).volume() / min(solids[a].volume(), solids[b].volume())
        for a, b in itertools.combinations(sorted(solids), 2)
    }
    assert {pair for pair, share in shares.items() if share > 1e-4} == {
        ("planet_3", "ring_gear"),
        ("planet_3", "sun_gear"),
        ("bracket", "dowel"),
        ("washer_2", "washer_2_copy"),
    }
    assert shares["bracket", "dowel"] == pytest.approx(1)
    assert solids["sensor"].min_gap(solids["ring_gear"], 1) == pytest.approx(0.3, abs=1e-3)


def test_the_script_makes_them(tmp_path):
    runpy.run_path(str(MESHES / "make_samples.py"))["main"](tmp_path)
    paths = list(tmp_path.rglob("*.*"))
    assert len(paths) == 10
    for path in paths:
        stored = MESHES / path.relative_to(tmp_path)
        for made, kept in zip(mc.load(path), mc.load(stored), strict=True):
            assert made.name == kept.name
            assert np.allclose(made.pose, kept.pose)
            assert np.allclose(made.mesh.bounds, kept.mesh.bounds)
