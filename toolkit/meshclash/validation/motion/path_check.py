"""Check a path of joints: its contacts, its least clearance, and the pairs that meet at its start.

The proof needs a pair to be apart where it begins. A pair that meets at the start is therefore
judged as `collide` would, at samples, until it has parted. From there the proof takes over.
Between those samples, `intrusion.py` searches for a thin obstacle.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.files.clash_baseline.search import ClashSearch
from meshclash.kernel.arrays import Floats
from meshclash.plugins.motion_result import (
    Approach,
    Meeting,
    MotionClash,
    MotionResult,
    motion_clash,
)
from meshclash.scene.clash.result import Clash
from meshclash.validation.motion.intrusion import with_part_shrunk
from meshclash.validation.motion.joint_path import JointPath

Pair = tuple[str, str]

MAX_CONTACTS = 10
_SEGMENTS_IN_CALL = 256
_SAMPLES = 128  # over the whole path; a shorter stretch has its share of them
_MIN_SAMPLES = 8
_ZOOMS = 4  # each narrows the time at which a pair parts to one of `_MIN_SAMPLES` steps
_BISECTIONS = 16
_HALVINGS = 12  # of a sample's step, for the times that are judged after an intrusion
_PARTED = 2  # tolerances, so that the proof is sure to find the pair apart


def check_path(path: JointPath, search: ClashSearch) -> MotionResult:
    """Follow the pairs that `search` selects, among those that the checks of motion cover."""
    scene, pairs, start = path.scene, _selected_pairs(path, search), path.at(0)
    meeting = scene.first_contact(start, start, pairs, tolerance=search.tolerance).meeting_at_start
    apart = sorted(set(pairs) - set(meeting))
    contacts = list(islice(_contacts(path, apart, search.tolerance), MAX_CONTACTS + 1))
    least, closest = _least_clearance(path, apart, contacts, search.tolerance)
    clashes = contacts[:]
    if search.clearance:
        near = _contacts(path, apart, search.tolerance, clearance=search.clearance)
        clashes += islice(near, MAX_CONTACTS + 1)
    clashes.sort(key=lambda clash: clash.t)
    followed = [_follow(path, pair, search) for pair in meeting]
    listed = clashes[:MAX_CONTACTS] + [clash for _, clash in followed if clash]
    listed.sort(key=lambda clash: clash.t)
    return MotionResult(
        scene=scene,
        motion=path,
        _search=search,
        clashes=listed,
        truncated=len(clashes) > MAX_CONTACTS,
        pairs=len(pairs),
        meeting_at_start=[met for met, _ in followed],
        least_clearance=least,
        closest_pairs=list(dict.fromkeys([*((c.a, c.b) for c in listed), *closest, *meeting])),
    )


def _selected_pairs(path: JointPath, search: ClashSearch) -> list[Pair]:
    scene = path.scene
    for pattern in (*(search.parts or ()), *(search.against or ()), *chain(*search.ignore)):
        scene._matcher.require(pattern)
    includes = search.pair_filter(scene)
    pairs = scene.checked_pairs()
    if search.related:
        joints = scene.all_joints.values()
        joined = [pair for joint in joints for pair in product(joint.mounted_on, joint.moves)]
        pairs += scene.checked_pairs([(a, b) for a, b in joined if a in scene and b in scene])
    pairs = [pair for pair in pairs if includes(*pair)]
    if not pairs:
        raise ArgumentError(
            "there is nothing to check: every pair of parts is fixed together, shares a robot's "
            "joint (which --related includes), or is left out"
        )
    return pairs


def _contacts(
    path: JointPath,
    pairs: Sequence[Pair],
    tolerance: float | None,
    *,
    clearance: float = 0.0,
    start: float = 0.0,
) -> Iterator[MotionClash]:
    """Yield each pair's first contact, in order. The pairs must be apart at `start`."""
    pairs = list(pairs)
    while pairs and start < path.duration:
        later = np.arange(math.floor(start) + 1, path.duration + 1)[:_SEGMENTS_IN_CALL]
        times = np.append(start, later)
        ends = path.at(times[:-1]), path.at(times[1:])
        found = path.scene.first_contact(*ends, pairs, clearance=clearance, tolerance=tolerance)
        # A pair can come within its tolerance just at a waypoint. The next segment leaves it out.
        faulty = np.flatnonzero(found.hit | np.array(list(map(bool, found.meeting_at_start))))
        if not len(faulty):
            start = times[-1]
            continue
        start = t = float(times[row := faulty[0]])
        if found.meeting_at_start[row]:
            a, b = found.meeting_at_start[row][0]
        else:
            a, b, share = (np.asarray(field)[row] for field in (found.a, found.b, found.t))
            t += float(share * (times[row + 1] - start))
        nearest = path.scene.clearances(path.at(t), [(a, b)])
        kind, gap = ("near", float(nearest.distance)) if clearance else ("contact", 0.0)
        point = (nearest.point_a + nearest.point_b) / 2
        yield MotionClash(a=a, b=b, kind=kind, t=t, seen_at=t, point=point, gap=gap)
        pairs.remove((a, b))


def _least_clearance(
    path: JointPath, pairs: Sequence[Pair], contacts: Sequence[MotionClash], tolerance: float | None
) -> tuple[Approach | None, list[Pair]]:
    """Return the closest approach, and the pairs that are the nearest somewhere, closest first."""
    if not pairs:
        return None, []
    times = np.linspace(0, path.duration, _SAMPLES + 1)
    nearest = path.scene.clearances(path.at(times), pairs)
    order = np.argsort(nearest.distance, kind="stable")
    closest = list(zip(np.asarray(nearest.a)[order], np.asarray(nearest.b)[order]))
    if contacts:
        first = contacts[0]
        least = Approach(first.a, first.b, first.t, first.point, 0.0, 0.0)
    elif closest[0][0] is None:  # no pair has faces on both sides
        return None, []
    else:
        segment = int(min(times[order[0]], path.duration - 1))
        least = _least_of_segments(path, pairs, segment, tolerance)
    return least, [(least.a, least.b), *closest]


def _least_of_segments(
    path: JointPath, pairs: Sequence[Pair], segment: int, tolerance: float | None
) -> Approach:
    """Measure a likely segment. Then prove the others no closer, or go on with one that is."""
    scene, starts, ends = path.scene, path.waypoints[:-1], path.waypoints[1:]
    in_doubt, measured = np.arange(len(starts)), []
    while True:
        found = scene.least_clearance(starts[segment], ends[segment], pairs, tolerance=tolerance)
        point, lengths = (found.point_a + found.point_b) / 2, (found.distance, found.lower_bound)
        measured.append(Approach(str(found.a), str(found.b), segment + found.t, point, *lengths))
        bound, in_doubt = min(each.lower_bound for each in measured), in_doubt[in_doubt != segment]
        others = starts[in_doubt], ends[in_doubt]
        closer = scene.first_contact(*others, pairs, clearance=bound, tolerance=tolerance)
        if not len(in_doubt := in_doubt[closer.hit]):
            return min(measured, key=lambda each: each.distance)._replace(lower_bound=bound)
        segment = int(in_doubt[len(in_doubt) // 2])


def _follow(path: JointPath, pair: Pair, search: ClashSearch) -> tuple[Meeting, MotionClash | None]:
    """Judge a pair that meets at the start. Its gap starts at 0, so no clearance applies."""
    alone = replace(path, scene=path.scene.with_parts(path.scene[name] for name in pair))
    rigid = not path.moves_apart(*pair)
    parted = None if rigid else _time_of_parting(alone, pair, search.tolerance)
    end = parted or path.duration
    count = 0 if rigid else max(math.ceil(_SAMPLES * end / path.duration), _MIN_SAMPLES)
    times = np.linspace(0, end, count + 1).tolist()
    allowed = 0.0
    for index, t in enumerate(times):
        if (clash := _clash_at(alone, t, search)) and _fails(clash, search):
            onset = _onset(alone, times[index - 1], t, search) if index else t
            fault = motion_clash(clash, t=onset, seen_at=t)
            return Meeting(*pair, samples=index + 1, rigid=rigid), fault
        allowed = max(allowed, clash.depth if clash else 0.0)
    if not rigid and (intrusion := _intrusion(alone, pair, times, allowed, search)):
        return Meeting(*pair, samples=len(times)), intrusion
    later = _contacts(alone, [pair], search.tolerance, start=end)
    return Meeting(*pair, len(times), parted, rigid), next(later, None)


def _intrusion(
    path: JointPath, pair: Pair, passed: Sequence[float], allowed: float, search: ClashSearch
) -> MotionClash | None:
    """Look for a fault between the samples that passed, whose deepest overlap is `allowed`."""
    tolerance = float(path.scene._checked([pair]).tolerances(search.tolerance)[0])
    shrunk = with_part_shrunk(path, allowed + _PARTED * tolerance)
    contact = next(_contacts(shrunk, [pair], tolerance / _PARTED), None)
    if contact is None or contact.t >= passed[-1]:
        return None
    following = bisect_right(passed, contact.t)
    times = contact.t + (passed[following] - contact.t) / 2.0 ** np.arange(1, _HALVINGS + 1)
    judged = ((_clash_at(path, t, search), t) for t in times.tolist())
    if not (faults := [(clash, t) for clash, t in judged if clash and _fails(clash, search)]):
        return None
    clash, t = max(faults, key=lambda fault: fault[0].depth)
    return motion_clash(clash, t=_onset(path, passed[following - 1], t, search), seen_at=t)


def _time_of_parting(path: JointPath, pair: Pair, tolerance: float | None) -> float | None:
    """Return the earliest sample at which a pair is well apart, or `None` if there is none."""
    gap = _PARTED * path.scene._checked([pair]).tolerances(tolerance)[0]
    times: Floats = np.linspace(0, path.duration, _SAMPLES + 1)
    parted = None
    for _ in range(_ZOOMS + 1):
        apart = np.asarray(path.distances(*pair, times[1:].tolist())) > gap
        if not apart.any():
            break
        first = int(apart.argmax())
        parted = float(times[first + 1])
        times = np.linspace(times[first], parted, _MIN_SAMPLES + 1)
    return parted


def _clash_at(path: JointPath, t: float, search: ClashSearch) -> Clash | None:
    """Return the clash of a scene of two parts, even if they only touch."""
    return next(iter(path.posed(t).clashes(search.tolerance, related=True)), None)


def _fails(clash: Clash, search: ClashSearch) -> bool:
    return not (clash.passes or (search.allow_facets and clash.faceted))


def _onset(path: JointPath, passing: float, failing: float, search: ClashSearch) -> float:
    """Bisect for the time at which a fault begins."""
    for _ in range(_BISECTIONS):
        middle = (passing + failing) / 2
        if (clash := _clash_at(path, middle, search)) and _fails(clash, search):
            failing = middle
        else:
            passing = middle
    return failing
