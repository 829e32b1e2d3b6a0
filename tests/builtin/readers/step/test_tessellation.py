"""The chord error, against the closed-form distance to each surface."""

import numpy as np
import pytest

import meshclash as mc
from meshclash.builtin.readers.step.tessellation import Draft
from oracles.formats.cad import CAD


def torus(x, y, z):
    return np.abs(np.hypot(np.hypot(x, y) - 20, z) - 4)


def cone(x, y, z):
    return np.minimum(np.abs(z), np.abs(15 * np.hypot(x, y) + 10 * z - 150) / np.hypot(15, 10))


def fillets(*point):
    outside = np.abs(np.stack(point, axis=-1) - [15, 10, 5]) - [13, 8, 3]
    return np.abs(np.linalg.norm(np.maximum(outside, 0), axis=-1) - 2)


DISTANCES_MM = {
    "sphere": lambda x, y, z: np.abs(np.sqrt(x**2 + y**2 + z**2) - 10),
    "cone": cone,
    "torus": torus,
    "spline_torus": torus,
    "fillets": fillets,
}


def true_sag_mm(name, mesh):
    weights = np.array([(i, j, 8 - i - j) for i in range(9) for j in range(9 - i)]) / 8
    return DISTANCES_MM[name](*(weights @ mesh.vertices[mesh.faces] * 1000).T).max()


def stated_mm(part):
    return float(part.metadata["chord_error"].removesuffix("mm"))


@pytest.mark.parametrize(
    ("name", "chord_error"),
    [
        *((name, 0.1) for name in DISTANCES_MM),
        ("sphere", 0.008),
        ("cone", 0.004),
        ("fillets", 0.004),
    ],
)
def test_the_chord_error_bounds_the_sag(name, chord_error):
    scene = mc.load(CAD / f"shapes/{name}.step", chord_error=f"{chord_error}mm")
    (part,) = scene
    assert chord_error / 20 < true_sag_mm(name, part.mesh) <= chord_error
    assert stated_mm(part) <= chord_error and not scene.notes


@pytest.mark.parametrize("name", ["sphere", "cone", "torus", "fillets"])
def test_a_default_tessellation_states_its_sag_and_has_no_fault(name):
    scene = mc.load(CAD / f"shapes/{name}.step")
    (part,) = scene
    assert 1 <= stated_mm(part) / true_sag_mm(name, part.mesh) < 1.5
    assert not mc.check(scene).findings


def test_a_bare_chord_error_is_in_the_scenes_unit():
    def count(**options):
        return len(mc.load(CAD / "shapes/cone.step", **options)["cone"].mesh.faces)

    assert count(chord_error=1e-4) == count(chord_error=0.1, units="mm") < count()


@pytest.mark.parametrize(
    ("chord_error", "cause"), [("0.00001mm", "triangles"), (1e-30, "rounding")]
)
def test_an_absurd_chord_error_is_refused(chord_error, cause):
    with pytest.raises(mc.LoadError, match=f"'sphere'.*{cause}.*use a larger one"):
        mc.load(CAD / "shapes/sphere.step", chord_error=chord_error)


def test_a_rim_narrower_than_the_deflection_is_not_lost():
    scene = mc.load(CAD / "shapes/thin_tube.step")
    assert not scene.notes and not mc.check(scene).findings


def test_no_body_is_refined_before_the_last_one_is_found_too_fine(monkeypatch):
    monkeypatch.delattr(Draft, "refined")
    with pytest.raises(mc.LoadError, match="use a larger one"):
        mc.load(CAD / "fits.step", chord_error="0.0001mm")
