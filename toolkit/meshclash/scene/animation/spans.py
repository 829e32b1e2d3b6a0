"""When pairs of parts begin and cease to clash over a clip.

The whole scene is searched at frames: at a fixed rate, and at each key. Between two frames, a pair
is bisected if it clashes at only one of them, or if it moves far enough to close its gap and open
it again. That distance is an estimate from the two frames, so the answer is not a proof.
"""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_length
from meshclash.mesh.pair.queries import distance
from meshclash.scene.animation.clip import Clip
from meshclash.scene.animation.travel import Pair, relative_travel, same_shape, swept_pairs
from meshclash.scene.clash.result import Clash, ClashOptions, worst_first
from meshclash.scene.clash.search import ClashCache, find_clashes
from meshclash.scene.clash.selection import Selection
from meshclash.scene.index import PartIndex
from meshclash.scene.note import Note
from meshclash.scene.part import Part
from meshclash.scene.patterns import Matcher

_MAX_FRAMES = 1_000_000
_RESOLUTION = 1e-4  # seconds; bisection ends there
# Where both halves of an interval stay in doubt, the parts slide along each other, and bisection
# would not end the doubt. It forks only this often.
_MAX_FORKS = 3
_KEPT_GAPS = 64  # enough for one bisection, which asks for each several times


@dataclass(frozen=True)
class ClashSpan:
    """Two parts that clash from `begin` to `end` seconds. `worst` is at `worst_time`."""

    a: str
    b: str
    begin: float
    end: float
    worst: Clash
    worst_time: float


@dataclass(frozen=True)
class ClipClashes:
    """The `spans` in which pairs clash over a clip, earliest first. Touching is left out.

    If anything moves, the answer is `sampled`: it rests on `frames`, at least `rate` to a second.
    `deforming` names the parts whose meshes change. `notes` are those of the scene and its frames.
    """

    clip: Clip
    spans: list[ClashSpan]
    sampled: bool
    rate: float
    frames: int
    deforming: tuple[str, ...]
    notes: tuple[Note, ...] = field(repr=False)


class Snapshot(NamedTuple):
    """A scene at one time, and the choice of its pairs. `selection` counts rows of `parts`."""

    parts: dict[str, Part]
    notes: tuple[Note, ...]
    selection: Selection
    ignored: Collection[frozenset[str]]

    def only(self, pair: Pair) -> "Snapshot":
        """Keep one pair, which was chosen."""
        parts = {name: self.parts[name] for name in pair if name in self.parts}
        return Snapshot(parts, (), Selection(Matcher(list(parts.values()), ()), None, None, ()), ())

    def chosen(self, pairs: list[Pair]) -> list[Pair]:
        rows = {name: row for row, name in enumerate(self.parts)}
        numbers = np.array([(rows[a], rows[b]) for a, b in pairs], np.int64).reshape(-1, 2)
        selected = compress(pairs, self.selection.includes(numbers))
        return [pair for pair in selected if frozenset(pair) not in self.ignored]


class _Sample(NamedTuple):
    """A pair at one time. A part that the frame lacks, or that has no faces, is left out."""

    time: float
    parts: tuple[Part, ...]
    clash: Clash | None

    @property
    def fails(self) -> bool:
        return self.clash is not None and not self.clash.passes


def find_spans(
    clip: Clip,
    snapshot_at: Callable[[float], Snapshot],
    options: ClashOptions,
    related: bool,
    rate: float,
    progress: Callable[[int, int], object] | None,
) -> ClipClashes:
    times = _frame_times(clip, rate := as_length(rate, "rate"))
    search = _Search(snapshot_at, options, related)
    for done, time in enumerate(times, 1):
        search.advance(time)
        if progress is not None:
            progress(done, len(times))
    spans = sorted(search.spans, key=lambda span: (span.begin, span.a, span.b))
    deforming, notes = tuple(search.deforming), tuple(search.notes)
    return ClipClashes(clip, spans, search.has_moved, rate, len(times), deforming, notes)


def _frame_times(clip: Clip, rate: float) -> list[float]:
    if not 0 < rate <= _MAX_FRAMES / max(clip.duration, 1):
        raise ArgumentError(
            f"rate must be above 0, and give at most {_MAX_FRAMES:,} frames over the "
            f"{clip.duration:g} s of the clip {clip.name!r}, not {rate:g}"
        )
    keys = np.unique([0, *clip.key_times, clip.duration])
    even = np.arange(math.ceil(clip.duration * rate)) / rate
    # Keys are often at the same rate, but rounded.
    is_new = np.searchsorted(keys, even - _RESOLUTION) == np.searchsorted(keys, even + _RESOLUTION)
    times: list[float] = np.union1d(keys, even[is_new]).tolist()
    return times


class _Search:
    """Takes the frames in order, and extends the spans."""

    def __init__(
        self, snapshot_at: Callable[[float], Snapshot], options: ClashOptions, related: bool
    ) -> None:
        self._snapshot_at, self._options, self._related = snapshot_at, options, related
        self._cache, self._gap = ClashCache(), lru_cache(_KEPT_GAPS)(self._measure_gap)
        self._latest: tuple[float, Snapshot, dict[Pair, Clash]] | None = None
        self._open: dict[Pair, int] = {}  # where in `spans` each pair that clashes now is
        self.spans: list[ClashSpan] = []
        self.notes: dict[Note, None] = {}
        self.deforming: dict[str, None] = {}
        self.has_moved = False

    def advance(self, time: float) -> None:
        now = self._snapshot_at(time)
        found = self._clashes(now, self._cache)
        then, before, earlier = self._latest or (time, now, {})
        self._latest = time, now, found
        self.notes.update(dict.fromkeys(now.notes))
        moved = self._moved(before.parts, now.parts)
        nearing = now.chosen(swept_pairs(before.parts, now.parts, moved, self._options.clearance))
        between = cache(self._snapshot_at)  # the pairs share the frames of their bisections
        for pair in dict.fromkeys([*earlier, *found, *nearing]):
            start = _sample(then, before, pair, earlier.get(pair))
            end = _sample(time, now, pair, found.get(pair))
            for sample in (*self._bisect(pair, start, end, between, _MAX_FORKS), end):
                self._record(pair, sample)

    def _clashes(self, snapshot: Snapshot, cache: ClashCache) -> dict[Pair, Clash]:
        parts, _, selection, ignored = snapshot
        found = find_clashes(PartIndex(parts), cache, self._options, selection, ignored)
        return {(each.a, each.b): each for each in found if self._related or not each.related}

    def _moved(self, before: dict[str, Part], now: dict[str, Part]) -> set[str]:
        moved = set()
        for name in filter(before.__contains__, now):
            old, new = before[name], now[name]
            if not same_shape(old, new):
                self.deforming[name] = None
            elif old is new or np.array_equal(old.pose, new.pose):
                continue
            moved.add(name)
        self.has_moved |= bool(moved) or before.keys() != now.keys()
        return moved

    def _bisect(
        self, pair: Pair, start: _Sample, end: _Sample, at: Callable[[float], Snapshot], forks: int
    ) -> Iterator[_Sample]:
        """Yield, in order, the samples that settle what a pair does between two others."""
        if not self._is_in_doubt(start, end):
            return
        snapshot = at(time := (start.time + end.time) / 2)
        found = self._clashes(snapshot.only(pair), ClashCache())
        middle = _sample(time, snapshot, pair, found.get(pair))
        is_clear = not (start.fails or middle.fails or end.fails)
        if is_clear and self._is_in_doubt(start, middle) and self._is_in_doubt(middle, end):
            if not forks:
                return
            forks -= 1
        yield from self._bisect(pair, start, middle, at, forks)
        yield middle
        yield from self._bisect(pair, middle, end, at, forks)

    def _is_in_doubt(self, start: _Sample, end: _Sample) -> bool:
        if end.time - start.time <= _RESOLUTION:
            return False
        if start.fails or end.fails:
            return start.fails != end.fails
        if start.parts == end.parts or len(start.parts) < 2 or len(end.parts) < 2:
            return False
        reach = relative_travel(start.parts, end.parts)
        if start.clash and reach <= start.clash.tolerance:  # they touch, and move as one
            return False
        return self._gap(*start.parts) + self._gap(*end.parts) < reach

    def _measure_gap(self, a: Part, b: Part) -> float:
        """Return how far two parts are from clashing."""
        shape_a, shape_b = (p.mesh.convex_hull if self._options.hull else p.mesh for p in (a, b))
        return float(distance(shape_a, shape_b, a.pose, b.pose).distance) - self._options.clearance

    def _record(self, pair: Pair, sample: _Sample) -> None:
        time, clash = sample.time, sample.clash
        if clash is None or clash.passes:
            self._open.pop(pair, None)
        elif pair not in self._open:
            self._open[pair] = len(self.spans)
            self.spans.append(ClashSpan(*pair, time, time, clash, time))
        else:
            span = replace(self.spans[self._open[pair]], end=time)
            if worst_first(clash) < worst_first(span.worst):
                span = replace(span, worst=clash, worst_time=time)
            self.spans[self._open[pair]] = span


def _sample(time: float, snapshot: Snapshot, pair: Pair, clash: Clash | None) -> _Sample:
    parts = (snapshot.parts.get(name) for name in pair)
    return _Sample(time, tuple(part for part in parts if part and len(part.mesh.faces)), clash)
