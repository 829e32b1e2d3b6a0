"""When parts clash over a clip, against closed forms. A pyramid's base spans 0 to 2 in x and y."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import meshclash as mc
from files.writers import POINTS
from oracles.clips import Animated


def times(found):
    return np.array([(span.begin, span.end) for span in found.spans])


@pytest.fixture
def there_and_back(tmp_path):
    """At 10 units a second, "b" goes from x = -5 through "a" to 5, and back."""
    gltf = Animated(a={}, b={}, far={"translation": [0, 50, 0]})
    gltf.channel(1, "translation", [0, 1, 2], [[-5, 0.5, 0], [5, 0.5, 0], [-5, 0.5, 0]])
    return mc.load(gltf.saved(tmp_path))


def test_each_passage_is_a_span_with_its_worst_frame(there_and_back):
    calls = []
    found = there_and_back.clashes_during("move", progress=lambda *call: calls.append(call))
    assert times(found) == pytest.approx(np.array([[0.3, 0.7], [1.3, 1.7]]), abs=2e-4)
    span = found.spans[0]
    assert (span.a, span.b, span.worst.kind) == ("a", "b", "overlapping")
    assert span.worst_time == pytest.approx(0.5, abs=0.04)
    assert (found.sampled, found.rate, found.frames, found.deforming) == (True, 30, 61, ())
    assert calls[-1] == (61, 61)


def test_a_clearance_widens_the_spans(there_and_back):
    found = there_and_back.clashes_during("move", clearance=1, rate=0.5)
    assert times(found) == pytest.approx(np.array([[0.2, 0.8], [1.2, 1.8]]), abs=2e-4)


@pytest.mark.parametrize("rate", [0.5, 30])
def test_the_choice_of_pairs_holds_between_frames_too(there_and_back, rate):
    during = there_and_back.clashes_during
    assert len(during("move", rate=rate, parts=iter(["b"])).spans) == 2
    assert not during("move", rate=rate, ignore=iter([("a", "b*")])).spans
    assert not during("move", rate=rate, parts="far").spans
    there_and_back.ignored.add(frozenset("ab"))
    assert not during("move", rate=rate).spans


@pytest.mark.parametrize("hull", [False, True])
def test_a_bullet_between_two_frames_is_caught(tmp_path, hull):
    gltf = Animated(a={}, b={}).channel(1, "translation", [0, 1], [[-2170, 0, 0], [1830, 0, 0]])
    found = mc.load(gltf.saved(tmp_path)).clashes_during("move", hull=hull)
    assert times(found) == pytest.approx(np.array([[2168, 2172]]) / 4000, abs=1.1e-4)


def test_a_swing_between_two_frames_is_caught(tmp_path):
    post = {"translation": [50 * math.cos(1), 50 * math.sin(1), 0], "scale": [0.1] * 3}
    gltf = Animated(post=post, arm={"children": [2]}, tip={"translation": [49, 0, 0]})
    del gltf.document["nodes"][1]["mesh"]
    gltf.channel(1, "rotation", [0, 0.03], Rotation.from_rotvec([[0, 0, 0], [0, 0, 3]]).as_quat())
    found = mc.load(gltf.saved(tmp_path)).clashes_during("move")
    assert found.frames == 2 and times(found) == pytest.approx(np.full((1, 2), 0.01), abs=5e-4)


def test_parts_that_slide_in_touch_pass(tmp_path):
    gltf = Animated(floor={"scale": [9, 9, -1]}, b={})
    gltf.channel(1, "translation", [0, 0.2], [[1, 1, 0], [9, 9, 0]])
    scene = mc.load(gltf.saved(tmp_path))
    assert scene.posed(clip="move").clashes()[0].kind == "touching"
    assert not scene.clashes_during("move").spans


def test_a_morph_is_said_to_deform(tmp_path):
    gltf = Animated(a={}, b={"translation": [3, 0, 0]})
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(POINTS)}]
    scene = mc.load(gltf.channel(0, "weights", [0, 1], [[0], [1]]).saved(tmp_path))
    found = scene.clashes_during("move", rate=7)
    assert found.deforming == ("a",) and times(found) == pytest.approx(
        np.array([[0.5, 1]]), abs=1e-3
    )


def test_a_part_that_appears_clashes_from_then_on(tmp_path):
    gltf = Animated(a={}, b={"scale": [0, 0, 0], "translation": [1, 0, 0]})
    gltf.channel(1, "scale", [0, 0.25, 0.75], [[0] * 3, [1] * 3, [0] * 3], "STEP")
    found = mc.load(gltf.saved(tmp_path)).clashes_during("move")
    assert times(found) == pytest.approx(np.array([[0.25, 0.75]]), abs=2e-4)


def test_a_still_clip_is_not_sampled(tmp_path):
    gltf = Animated(a={}, b={}).channel(1, "translation", [0, 1], [[1, 0, 0]] * 2)
    found = mc.load(gltf.saved(tmp_path)).clashes_during("move")
    assert not found.sampled and times(found).tolist() == [[0, 1]]


@pytest.mark.parametrize("rate", [0, -1, math.nan, 1e9, "fast"])
def test_a_bad_rate_is_refused(there_and_back, rate):
    with pytest.raises(mc.ArgumentError, match="rate"):
        there_and_back.clashes_during("move", rate=rate)
