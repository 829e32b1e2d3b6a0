"""The profiles: which rules run, how severely, and with what limits, for one use of a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from meshclash.plugins.settings import RuleSettings

# Built-in rules that find faults for some uses only. A profile must name one to run it.
OPT_IN = frozenset(
    {
        "collider-convex",
        "collider-fit",
        "floating-debris",
        "hidden-shell",
        "mirrored-transform",
        "missing-texture",
        "nonmanifold-vertex",
        "normal-mismatch",
        "part-clash",
        "size",
        "sliver-face",
        "t-junction",
        "thin-wall",
        "triangle-budget",
        "uv-degenerate",
        "uv-overlap",
        "z-fighting",
    }
)


@dataclass(frozen=True)
class Profile:
    """Changes to the rules' defaults, by rule name. `None` turns a rule off."""

    summary: str
    changes: Mapping[str, RuleSettings | None]

    def rules(self, installed: Iterable[str]) -> dict[str, RuleSettings]:
        """Those of the installed rules that run. Another plugin's rules run in every profile."""
        chosen = {
            name: self.changes.get(name, None if name in OPT_IN else RuleSettings())
            for name in installed
        }
        return {name: settings for name, settings in chosen.items() if settings is not None}


_ON = RuleSettings()
_ERROR = RuleSettings("error")
_WARNING = RuleSettings("warning")
_NOTE = RuleSettings("note")

PROFILES = {
    "default": Profile("Faults for nearly every use.", {}),
    "game": Profile(
        "Real-time rendering: open and overlapping shells are normal; what shows is not.",
        {
            "open-boundary": None,
            "self-intersection": None,
            "nonmanifold-edge": _NOTE,
            "z-fighting": _ON,
            "missing-texture": _ON,
        },
    ),
    "print": Profile(
        "3D printing: each part must bound a solid.",
        {"open-boundary": _ERROR, "nonmanifold-edge": _ERROR, "thin-wall": _ON},
    ),
    "physics": Profile(
        "Collision and simulation: sound solids that start apart.",
        {"part-clash": _ON, "collider-convex": _ON, "collider-fit": _ON},
    ),
}
