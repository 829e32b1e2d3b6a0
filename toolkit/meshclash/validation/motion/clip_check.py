"""Check an animation clip, frame by frame."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

from meshclash.files.clash_baseline.search import ClashSearch
from meshclash.mesh.pair.queries import distance
from meshclash.plugins.motion_result import MotionResult, motion_clash
from meshclash.scene.animation.clip import Clip
from meshclash.scene.scene import Scene

_FEW_PAIRS = 5


@dataclass(frozen=True, eq=False)
class Playback:
    """The `Motion` of a clip, whose `t` is in seconds. Joints stay as they are."""

    scene: Scene
    clip: Clip
    measure = "time (s)"

    @property
    def duration(self) -> float:
        return self.clip.duration

    @property
    def summary(self) -> str:
        return f"clip {self.clip.name} of {self.describe(self.duration)}"

    def position(self, t: float) -> float:
        return t

    def describe(self, t: float) -> str:
        return f"{round(t, 4):.10g} s"

    def configuration(self, t: float) -> Mapping[str, float]:
        return {name: joint.value for name, joint in self.scene.joints.items()}

    def flags(self, t: float) -> str:
        return f"--clip {shlex.quote(self.clip.name)} --time {t:.6g}"

    def posed(self, t: float) -> Scene:
        return self.scene.posed(self.configuration(t) or None, clip=self.clip.name, time=t)

    def distances(self, a: str, b: str, times: Sequence[float]) -> Sequence[float]:
        def between(frame: Scene) -> float:
            if a not in frame or b not in frame:
                return float("inf")
            return float(
                distance(frame[a].mesh, frame[b].mesh, frame[a].pose, frame[b].pose).distance
            )

        return [between(self.posed(t)) for t in times]


def check_clip(
    scene: Scene, clip: str, search: ClashSearch, rate: float, progress: Callable[[str], None]
) -> MotionResult:
    found = scene.clashes_during(
        clip,
        search.tolerance,
        search.clearance,
        rate=rate,
        parts=search.parts,
        against=search.against,
        ignore=search.ignore,
        related=search.related,
        progress=lambda done, total: progress(f"frame {done:,} of {total:,}"),
    )
    clashes = [
        motion_clash(span.worst, t=span.begin, until=span.end, seen_at=span.worst_time)
        for span in found.spans
        if not (search.allow_facets and span.worst.faceted)
    ]
    noted = scene.copy()
    noted.notes = found.notes
    return MotionResult(
        scene=noted,
        motion=Playback(scene, found.clip),
        _search=search,
        clashes=clashes,
        closest_pairs=list(dict.fromkeys((c.a, c.b) for c in clashes))
        or _all_if_few(scene, search),
        frames=found.frames if found.sampled else None,
        rate=found.rate if found.sampled else None,
        deforming=found.deforming,
    )


def _all_if_few(scene: Scene, search: ClashSearch) -> list[tuple[str, str]]:
    includes = search.pair_filter(scene)
    pairs = (pair for pair in combinations((part.name for part in scene), 2) if includes(*pair))
    first = list(islice(pairs, _FEW_PAIRS + 1))
    return first if len(first) <= _FEW_PAIRS else []
