"""`Scene.first_contact` against closed forms and dense sampling."""

import math
from pathlib import Path

import numpy as np
import pytest
import trimesh

import meshclash as mc
from meshclash.motion import paths
from oracles.mechanisms import box, hinged, pin_in_knuckle, placed, random_mechanism
from oracles.soups import random_rotation

BLADE = box([1, -1e-6, -0.1], [2, 0, 0.1])  # its leading face is in a plane through the axis


def wire_at(angle, width=1e-6):
    """A wire along z, with its first edge at this angle and 1.5 from the axis."""
    turn = trimesh.transformations.rotation_matrix(angle, [0, 0, 1])
    return mc.Part("wire", box([1.5 - width, 0, -1], [1.5, width, 1]), turn)


@pytest.mark.parametrize("angle", [1e-3, 0.7, 3.0, 6.2])
def test_a_blade_stops_just_before_a_thin_wire(angle):
    scene = hinged(BLADE, wire_at(angle))
    assert not scene.collides(np.linspace([0], [2 * math.pi], 10_000)).any()
    contact = scene.first_contact([0], [2 * math.pi])
    assert contact and (contact.a, contact.b, contact.meeting_at_start) == ("mover", "wire", [])
    assert angle - 1e-6 < contact.t * 2 * math.pi == contact.configuration[0] < angle
    assert np.allclose(contact.point[:2], [1.5 * math.cos(angle), 1.5 * math.sin(angle)], atol=1e-5)
    assert abs(contact.point[2]) <= 0.1 + 1e-6


@pytest.mark.parametrize("scale, shift", [(1e-6, 0), (1e6, 0), (-1, 0), (1, 1e6)])
def test_the_time_is_the_same_at_any_scale_and_place(scale, shift):
    pose = placed([shift] * 3, scale * random_rotation(np.random.default_rng(2)))
    scene = hinged(BLADE, wire_at(0.7)).transformed(pose)
    assert 0.7 - 1e-5 < scene.first_contact([0], [1]).t < 0.7


def test_a_miss_and_a_contact_at_the_very_end():
    scene = hinged(BLADE, wire_at(0.7))
    miss = scene.first_contact([0], [0.6999])
    assert not miss and (miss.t, miss.a, miss.b) == (math.inf, None, None)
    assert np.isnan(miss.point).all() and miss.configuration == [0.6999]
    assert scene.first_contact([0], [0.7]).t == pytest.approx(1, abs=1e-6)
    assert not scene.first_contact([0.3], [0.3])


def test_a_slide_and_its_mimic_close_on_each_other():
    scene = mc.Scene([mc.Part("a", box([0] * 3, [1] * 3)), mc.Part("b", box([7, 0, 0], [8, 1, 1]))])
    scene.add_joint(
        mc.Joint("x", "prismatic", moves="a", axis=[1, 0, 0]),
        mc.Joint("twin", "prismatic", moves="b", axis=[1, 0, 0], mimic="x", multiplier=-2),
    )
    assert 2 - 1e-6 < 1e4 * scene.first_contact({}, {"x": 1e4}).t < 2
    assert 4 * scene.first_contact({}, {"x": 4}, clearance=3).t == pytest.approx(1, abs=1e-6)
    assert scene.first_contact({}, {"x": -1}, clearance=7).t == 0
    assert not scene.first_contact({}, {"x": -1}, clearance=6)


@pytest.mark.parametrize("gap", [-0.5, 0, 1e-6])
def test_pairs_that_meet_at_the_start_are_listed_and_hide_no_other(gap):
    resting = mc.Part("stop", box([1, gap, -1], [1.2, 1, 1]))
    scene = hinged(BLADE, resting, wire_at(0.7), mc.Part("case", box([-3] * 3, [3] * 3)))
    contact = scene.first_contact([0], [1])
    assert contact.meeting_at_start == [("mover", "stop"), ("mover", "case")]
    assert contact.b == "wire" and contact.t == pytest.approx(0.7, abs=1e-6)


@pytest.mark.parametrize("moving", ["pin", "knuckle"])
def test_a_pin_turns_and_slides_closely_in_its_knuckle(moving):
    scene = pin_in_knuckle(gap=1e-4, moving=moving)
    contacts = scene.first_contact([0, 0], [[7, 0], [0, 3], [0.1, 0.3]])
    assert not contacts.hit.any() and contacts.meeting_at_start == [[], [], []]
    # With a negative gap, the corners of the pin catch on the flats.
    tight = pin_in_knuckle(gap=-1e-4, moving=moving, sides=32)
    expected = math.pi / 32 - math.acos(1 - 1e-4)
    assert expected - 1e-4 < tight.first_contact([0, 0], [1, 0]).t < expected


@pytest.mark.parametrize("seed", range(6))
def test_no_sample_collides_earlier_and_the_contact_is_real(seed):
    scene, rng = random_mechanism(seed), np.random.default_rng(seed)
    starts, ends = rng.uniform(-1, 1, (2, 12, 4)) * [0.7, 3, 6, 3]
    ends[:4] = np.where(np.eye(4), ends[:4], starts[:4])  # these paths change one value each
    contacts, pairs = scene.first_contact(starts, ends), scene.checked_pairs()
    assert contacts.hit.any()
    for row, (start, end) in enumerate(zip(starts, ends)):
        apart = [pair for pair in pairs if pair not in contacts.meeting_at_start[row]]
        assert scene.collides(start, pairs) == (apart != pairs)
        before = np.linspace(start, contacts.configuration[row], 1000)
        assert not scene.collides(before, apart).any()
        assert scene.first_contact(start, end).t == contacts.t[row]
        if contacts.hit[row]:
            nearest = scene.clearances(before[-1], [(contacts.a[row], contacts.b[row])])
            assert 0 < nearest.distance < 1e-6
            assert np.allclose(nearest.point_a, contacts.point[row], atol=1e-4)


def test_a_search_that_is_short_of_room_finds_the_same(monkeypatch):
    scene, ends = random_mechanism(3), np.random.default_rng(3).uniform(-3, 3, (10, 4))
    expected = scene.first_contact({}, ends).t
    monkeypatch.setattr(paths, "_LIST_ROWS", 16)
    assert np.allclose(scene.first_contact({}, ends).t, expected, atol=1e-5)


def test_a_search_that_is_often_interrupted_finds_the_same(monkeypatch):
    scene, ends = random_mechanism(3), np.random.default_rng(3).uniform(-3, 3, (10, 4))
    expected = scene.first_contact({}, ends).t
    monkeypatch.setattr(paths, "_WORK", 3)
    assert np.allclose(scene.first_contact({}, ends).t, expected, atol=1e-5)


def test_an_endless_turn_is_refused():
    with pytest.raises(mc.ArgumentError, match="the limit is 100000"):
        hinged(BLADE, wire_at(1)).first_contact([0], [1e9])


def test_the_lid_of_a_step_file_strikes_its_wire():
    pytest.importorskip("cascadio")
    scene = mc.load(Path(__file__).parents[1] / "cad/hinge.step", units="mm")
    scene.add_joint(mc.Joint("hinge", "revolute", moves="lid", point=[10, 0, 25], axis=[0, -1, 0]))
    contact = scene.first_contact([0], [math.radians(120)])
    assert {contact.a, contact.b} == {"lid", "wire"} and round(120 * contact.t, 4) == 61.8554


def test_a_part_without_faces_meets_nothing():
    scene = hinged(BLADE, mc.Part("empty", mc.Mesh(np.empty((0, 3)), np.empty((0, 3), int))))
    assert not (scene.first_contact([0], [7]) or scene.collides([0]))
    assert scene.least_clearance([0], [7]).distance == math.inf


def test_a_hinge_below_a_joint_that_is_set_aside_turns_about_its_moved_axis():
    scene = mc.Scene([mc.Part("mover", BLADE), wire_at(0.7)])
    scene.move("wire", placed([10, 0, 0]) @ scene["wire"].pose)
    scene.add_joint(
        mc.Joint("slide", "prismatic", axis=[1, 0, 0]),
        mc.Joint("turn", "continuous", moves="mover", axis=[0, 0, 1], parent="slide"),
    )
    for pair in (("mover", "wire"), ("wire", "mover")):
        assert scene.first_contact([10, 0], [10, 1], [pair]).t == pytest.approx(0.7, abs=1e-6)
