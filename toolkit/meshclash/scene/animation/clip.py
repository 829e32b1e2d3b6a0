"""A clip of animation, as a scene lists it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from meshclash.errors import NotFoundError
from meshclash.kernel.arguments import as_length

_MAX_LISTED = 20  # names in an error


@dataclass(frozen=True)
class Clip:
    """A named animation, which runs from 0 to `duration` seconds.

    `key_times` are the sorted times at which its file gives values. It interpolates between them.
    """

    name: str
    duration: float
    key_times: tuple[float, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        duration = as_length(self.duration, f"the duration of the clip {self.name!r}")
        times = sorted({float(time) for time in self.key_times if 0 <= time <= duration})
        vars(self).update(duration=duration, key_times=tuple(times))


def joined_by_name(clips: Iterable[Clip]) -> dict[str, Clip]:
    """Join the clips that have the same name, since they play together."""
    joined: dict[str, Clip] = {}
    for clip in clips:
        if (other := joined.setdefault(clip.name, clip)) is not clip:
            duration = max(clip.duration, other.duration)
            joined[clip.name] = Clip(clip.name, duration, clip.key_times + other.key_times)
    return joined


def named_clip(clips: Mapping[str, Clip], name: str) -> Clip:
    if isinstance(name, str) and name in clips:
        return clips[name]
    listed = ", ".join(map(repr, list(clips)[:_MAX_LISTED])) or "none"
    more = f" and {len(clips) - _MAX_LISTED:,} more" if len(clips) > _MAX_LISTED else ""
    raise NotFoundError(f"the scene has no clip named {name!r}; it has {listed}{more}")
