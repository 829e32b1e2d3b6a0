"""The profiles. Each chooses the rules, severities and options for one use of a model."""

from collections.abc import Mapping
from dataclasses import dataclass

from meshclash.plugins.rule_info import RuleInfo, is_enabled_by_default
from meshclash.plugins.settings import RuleSettings


@dataclass(frozen=True)
class Profile:
    """Changes to the rules' defaults, by rule name. `None` turns a rule off."""

    summary: str
    changes: Mapping[str, RuleSettings | None]

    def rules(self, installed: Mapping[str, RuleInfo]) -> dict[str, RuleSettings]:
        """Return the settings of each installed rule that runs in this profile.

        A rule that the profile does not name runs if it is enabled by default.
        """
        chosen = {
            name: self.changes.get(name, RuleSettings() if is_enabled_by_default(rule) else None)
            for name, rule in installed.items()
        }
        return {name: settings for name, settings in chosen.items() if settings is not None}


_ON = RuleSettings()
_ERROR = RuleSettings("error")
_NOTE = RuleSettings("note")

PROFILES = {
    "default": Profile("Faults for nearly every use.", {}),
    "game": Profile(
        "Real-time rendering: open and overlapping shells are normal; what shows is not.",
        {
            "self-intersection": None,
            "open-boundary": None,
            "nonmanifold-edge": None,
            "hairline-crack": _NOTE,
            "degenerate-face": _NOTE,
            "duplicate-face": RuleSettings(
                options={"allow_two_sided": True, "allow_degenerate": True}
            ),
            "inconsistent-winding": RuleSettings(options={"unseen": "warning"}),
            "visible-hole": _ON,
            "inside-out": RuleSettings("error", {"thorough": True}),
            "t-junction": _NOTE,
            "floating-debris": _NOTE,
            "hidden-shell": _NOTE,
            "z-fighting": _ON,
            "normal-mismatch": _ON,
            "uv-overlap": RuleSettings("note", {"allow_stacked": True}),
            "uv-degenerate": RuleSettings(options={"allow_palette": True}),
            "missing-texture": _ERROR,
            "mirrored-transform": _ON,
            "triangle-budget": _ON,
            "size": _ON,
            "collider-convex": _ON,
            "collider-fit": _ON,
        },
    ),
    "print": Profile(
        "3D printing: each part must bound a solid.",
        {
            "degenerate-face": _NOTE,
            "open-boundary": _ERROR,
            "nonmanifold-edge": _ERROR,
            "nonmanifold-vertex": _ON,
            "inside-out": RuleSettings("error", {"thorough": True}),
            "floating-debris": _ON,
            "hidden-shell": _ON,
            "thin-wall": _ON,
            "missing-texture": None,
            "size": RuleSettings(options={"unit": "mm", "min_size": "1", "max_size": "1000"}),
            "part-clash": RuleSettings("warning", {"tolerance": "0.1mm"}),
        },
    ),
    "physics": Profile(
        "Collision and simulation: sound solids that start apart.",
        {
            "nonmanifold-vertex": _NOTE,
            "inside-out": RuleSettings("error", {"thorough": True}),
            "sliver-face": _NOTE,
            "floating-debris": _ON,
            "hidden-shell": _NOTE,
            "missing-texture": None,
            "mirrored-transform": _ON,
            "size": _ON,
            "part-clash": _ON,
            "collider-convex": _ON,
            "collider-fit": _ON,
        },
    ),
}
