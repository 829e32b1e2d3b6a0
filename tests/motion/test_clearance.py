"""The least clearance against closed forms and dense sampling."""

import math

import numpy as np
import pytest

import meshclash as mc
from oracles.mechanisms import box, hinged, placed, random_mechanism

TIP = mc.Mesh([[1, 0, 0], [0.9, 1e-3, 0], [0.9, -1e-3, 0]], [[0, 1, 2]])


def spike(name, angle, gap):
    """A thin triangle that points at the axis, and that the tip passes at `gap`."""
    x, y = math.cos(angle), math.sin(angle)
    inwards = [[-x, y, 0], [-y, -x, 0], [0, 0, 1]]
    return mc.Part(name, TIP, placed(np.multiply([x, y, 0], 2 + gap), inwards))


def test_a_brief_approach_between_the_samples_is_found():
    wall = mc.Part("wall", box([-2, -2, -1], [2, 2, -0.01]))
    scene = hinged(TIP, wall, spike("near", 1.0, 2e-3), spike("nearer", 4.321, 1e-3))
    least = scene.least_clearance([0], [6])
    assert (least.a, least.b) == ("mover", "nearer")
    assert 0.999e-3 <= least.lower_bound <= 1e-3 <= least.distance + 1e-15 <= 1.001e-3
    assert 6 * least.t == pytest.approx(4.321, abs=1e-4)
    assert math.dist(least.point_a, least.point_b) == pytest.approx(least.distance)


def test_a_contact_has_no_clearance_and_no_pairs_have_an_infinite_one():
    scene = hinged(TIP, spike("hit", 1.0, -1e-3))
    least = scene.least_clearance([0], [2])
    assert (least.distance, least.b, least.t) == (0, "hit", scene.first_contact([0], [2]).t)
    assert scene.least_clearance([1], [2]).distance == math.inf
    assert scene.clearances([0], pairs=[]).distance == math.inf


@pytest.mark.parametrize("seed", range(4))
def test_the_bounds_hold_every_sample(seed):
    scene = random_mechanism(seed)
    start, end = np.random.default_rng(seed).uniform(-2, 2, (2, 4))
    contacts = {pair: scene.first_contact(start, end, [pair]) for pair in scene.checked_pairs()}
    clear = [pair for pair, found in contacts.items() if not (found or found.meeting_at_start)]
    least = scene.least_clearance(start, end, clear, accuracy=1e-4)
    sampled = scene.clearances(np.linspace(start, end, 500), clear).distance.min()
    assert 0 < least.lower_bound <= sampled and least.distance <= least.lower_bound + 1e-4
    posed = scene.posed(start + least.t * (end - start))
    distances = [
        mc.distance(posed[a].mesh, posed[b].mesh, posed[a].pose, posed[b].pose).distance
        for a, b in clear
    ]
    assert least.distance == min(distances) and clear[np.argmin(distances)] == (least.a, least.b)
