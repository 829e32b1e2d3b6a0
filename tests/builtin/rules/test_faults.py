"""The sizes of faults, against closed forms, and `min-size`."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import meshclash as mc
from meshclash.builtin.rules._faults import spans
from oracles.faults import TURN, ball, box, findings, joined, of_triangles, pose, scene, triangles

PINHOLE_AND_WALL = joined(
    of_triangles(triangles(box(2, 2.001))[1:]),
    of_triangles([each for each in triangles(box()) if each[:, 0].any()]),
)


def test_a_span_is_near_the_greatest_distance():
    points = np.random.default_rng(0).normal(size=(300, 2, 3))
    labels = np.arange(300) % 30
    exact = [pdist(points[labels == label].reshape(-1, 3)).max() for label in range(30)]
    ratios = spans(points, labels) / exact
    assert ratios.min() > 0.8 and ratios.max() == pytest.approx(1)


def test_the_largest_opening_comes_first():
    (finding,) = findings(PINHOLE_AND_WALL, "open-boundary")
    assert (finding.count, finding.size) == (7, pytest.approx(2**0.5))
    assert "2 openings up to 1.41 across" in finding.message
    assert finding.point[0] == 0 and finding.faces[0] >= 11


@pytest.mark.parametrize("least", [0.01, "1cm", "0.1%"])
def test_a_pinhole_is_left_out_of_the_count(least):
    (finding,) = findings(scene("m", hut=PINHOLE_AND_WALL), "open-boundary", min_size=least)
    assert (finding.count, len(finding.edges)) == (4, 4)


def test_a_size_is_that_on_the_largest_instance_however_it_is_turned():
    model = scene(small=PINHOLE_AND_WALL, large=(PINHOLE_AND_WALL, TURN @ pose(scale=[1, 30, 40])))
    (finding,) = findings(model, "open-boundary", min_size=2)
    assert (finding.part, finding.count, finding.size) == ("small", 4, pytest.approx(50))


def test_findings_come_largest_first():
    cups = {str(side): of_triangles(triangles(box(0, side))[1:]) for side in (2, 3, 1)}
    assert [each.part for each in findings(scene(**cups), "open-boundary")] == ["3", "2", "1"]


@pytest.mark.parametrize("least", ["-1%", "%", "big", -1])
def test_a_bad_min_size_is_refused(least):
    with pytest.raises(mc.MeshclashError, match=r"min_size must be a length.*0\.1%"):
        mc.check(box(), {"rules": {"open-boundary": {"min-size": least}}})


def test_overlapping_shells_are_told_from_a_shell_that_crosses_itself():
    corners = triangles(ball())
    corners[(corners == corners[0, 0]).all(axis=2)] *= -1.5
    model = joined(of_triangles(corners), box(5, 7), box([6, 5.5, 5.3], [8, 6.5, 6.3]))
    own, shells = findings(model, "self-intersection", shells="note")
    assert (own.kind, own.subkind, own.severity) == ("crossing", "", "error")
    assert (shells.kind, shells.subkind, shells.severity) == ("crossing", "shells", "note")
    assert shells.size == pytest.approx(2**0.5)
    assert own.count + shells.count == len(model.self_contacts())
    assert {each.severity for each in findings(model, "self-intersection")} == {"error"}
