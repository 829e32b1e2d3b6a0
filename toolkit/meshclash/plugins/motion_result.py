"""The result of `meshclash motion`, which reports receive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from meshclash.plugins.text import pluralize

if TYPE_CHECKING:
    from meshclash.files.clash_baseline.search import ClashSearch
    from meshclash.files.options import LoadOptions
    from meshclash.kernel.arrays import Floats
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.scene import Scene


class Motion(Protocol):
    """A path of joints or a clip. Its parameter `t` runs from 0 to `duration`.

    That is to 1 for a straight line, one more for each further waypoint, and in seconds for a clip.
    """

    @property
    def summary(self) -> str:
        """A phrase such as "hinge from 0deg to 120deg"."""

    @property
    def duration(self) -> float: ...

    @property
    def measure(self) -> str:
        """What `position` gives, such as "hinge (deg)" or "time (s)"."""

    def position(self, t: float) -> float:
        """Convert `t` to the number that people know it by: an angle, a length or a time."""

    def describe(self, t: float) -> str:
        """Format a position, as in "61.8554deg"."""

    def configuration(self, t: float) -> Mapping[str, float]:
        """Return the joints' values."""

    def flags(self, t: float) -> str:
        """Return the flags that give this pose to `view`, or "" if it needs or takes none."""

    def posed(self, t: float) -> Scene: ...

    def distances(self, a: str, b: str, times: Sequence[float]) -> Sequence[float]:
        """Return the distance between two parts at each of some values of `t`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class MotionClash:
    """A fault between two parts that begins at `t`. Its other fields are as in `Clash`.

    `kind` is that of a clash, or "contact" for parts that were apart and have come to touch.
    """

    a: str
    b: str
    kind: str
    t: float
    until: float | None = None
    """When it ends, which only the check of a clip finds."""
    seen_at: float
    """The `t` at which the point, the depth and the gap were measured."""
    point: Floats
    depth: float = 0.0
    gap: float = 0.0
    faceted: bool = False
    caveat: str | None = None


def motion_clash(
    clash: Clash, *, t: float, seen_at: float, until: float | None = None
) -> MotionClash:
    names = "a", "b", "kind", "point", "depth", "gap", "faceted", "caveat"
    fields = {name: getattr(clash, name) for name in names}
    return MotionClash(t=t, seen_at=seen_at, until=until, **fields)


class Meeting(NamedTuple):
    """Two parts that touch or overlap at the start, where the proof cannot begin."""

    a: str
    b: str
    samples: int
    """The number of poses at which they were judged as `collide` would."""
    parted: float | None = None
    """The `t` at which they have parted, and from which the proof covers them."""
    rigid: bool = False
    """Whether they move as one, so that the verdict at the start holds all the way."""


class Approach(NamedTuple):
    """The least clearance on a path. No pair is ever closer than `lower_bound`."""

    a: str
    b: str
    t: float
    point: Floats
    distance: float
    lower_bound: float


@dataclass(frozen=True, kw_only=True, eq=False)
class MotionResult:
    """The clashes between the parts of some files, loaded as one scene, during a motion."""

    scene: Scene
    motion: Motion
    clashes: Sequence[MotionClash]
    """The faults, in the order in which they begin."""
    truncated: bool = False
    """Whether there are later faults than those listed."""
    pairs: int | None = None
    """The number of pairs that were followed along a path."""
    meeting_at_start: Sequence[Meeting] = ()
    least_clearance: Approach | None = None
    """Among the pairs that are apart at the start. It is `None` without any, and for a clip."""
    closest_pairs: Sequence[tuple[str, str]] = ()
    """The pairs whose distances are most worth plotting, best first."""
    frames: int | None = None
    """How many frames of a clip were judged, if its verdict rests on frames."""
    rate: float | None = None
    """The least number of those frames in a second."""
    deforming: Sequence[str] = ()
    """The parts whose meshes the clip changes."""
    paths: Sequence[str] = ()
    unreadable: Sequence[str] = ()
    _search: ClashSearch
    _loading: LoadOptions | None = None

    @property
    def clearance(self) -> float:
        """The gap that parts had to keep."""
        return self._search.clearance

    @property
    def options(self) -> Mapping[str, object]:
        """The options of the search and of loading, as plain data."""
        return {**asdict(self._search), **(asdict(self._loading) if self._loading else {})}

    @property
    def sampled(self) -> bool:
        """Whether any of the verdict rests on samples, and not on the proof."""
        return self.frames is not None or any(not each.rigid for each in self.meeting_at_start)

    @property
    def complete(self) -> bool:
        """Whether every file was read, and none has lost geometry."""
        return not self.unreadable and not any(note.lossy for note in self.scene.notes)

    @property
    def passed(self) -> bool:
        return self.complete and not self.clashes

    @property
    def summary(self) -> str:
        """One line, such as "Failed: 2 clashes"."""
        counts = [pluralize(len(self.clashes), "clash")]
        counts += ["partly sampled"] if self.sampled else []
        counts += [] if self.complete else ["and not everything could be read"]
        return f"{'Passed' if self.passed else 'Failed'}: {', '.join(counts)}"
