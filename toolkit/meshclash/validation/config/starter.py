"""The first config of a folder of models, which `meshclash init` writes."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from meshclash.plugins.text import escape_controls
from meshclash.validation.config.profiles import PROFILES

CONFIG_NAME = "meshclash.toml"
BASELINE_NAME = "meshclash-baseline.json"

_GAME_FORMATS = (".dae", ".fbx", ".glb", ".gltf", ".usd", ".usda", ".usdc", ".usdz")
_PRINT_FORMATS = (".3mf", ".stl")
_ROBOT_FORMATS = (".mjcf", ".urdf")
_EVIDENCE = {
    "game": "in formats for rendering, or have materials",
    "print": "STL or 3MF files",
    "default": "in formats that serve many uses",
}
_TEMPLATE = """\
# The settings of `meshclash check` for the models in and below this folder.

# {reason}
{profiles}
profile = "{profile}"

# The findings in this file are accepted, so that only new or worse ones fail. Commit it.
# `meshclash check --update-baseline` accepts all of today's findings.
baseline = "{baseline}"

# Files and folders to skip, written as in .gitignore.
{exclude}

# The unit of the files that state none, such as STL and OBJ.
# assume-units = "mm"

# `meshclash rules` lists the rules, and `meshclash rules NAME` explains one and its options.
# A rule can be "off", a "note", a "warning" or an "error". Only errors fail.
[rules]
# degenerate-face = "off"
# open-boundary = {{ severity = "error", min-size = "1%" }}

# Other settings for some of the files or parts.
# [[overrides]]
# paths = ["characters/"]
# rules.triangle-budget.max-faces = 80_000
"""


class Suggestion(NamedTuple):
    profile: str
    reason: str


def suggest_profile(folder: Path, models: Sequence[str]) -> Suggestion:
    """Choose the profile that most of a folder's models call for, by their formats."""
    if any(path.suffix.lower() in _ROBOT_FORMATS for path in folder.rglob("*")):
        return Suggestion("physics", "The folder describes a robot.")
    ((profile, count),) = Counter(_use_of(Path(model)) for model in models).most_common(1)
    return Suggestion(
        profile, f"Of the models, {count:,} in {len(models):,} are {_EVIDENCE[profile]}."
    )


def _use_of(model: Path) -> str:
    extension = model.suffix.lower()
    if extension in _GAME_FORMATS or (extension == ".obj" and model.with_suffix(".mtl").exists()):
        return "game"
    return "print" if extension in _PRINT_FORMATS else "default"


def starter_config(suggestion: Suggestion, excluded: Mapping[str, str]) -> str:
    """Return a commented config. `excluded` gives the reason for each file to skip."""
    width = max(map(len, PROFILES))
    lines = [f"    {_pattern(name)},  # {escape_controls(why)}\n" for name, why in excluded.items()]
    return _TEMPLATE.format(
        **suggestion._asdict(),
        profiles="\n".join(
            f"#   {name:{width}}  {each.summary}" for name, each in PROFILES.items()
        ),
        baseline=BASELINE_NAME,
        exclude=f"exclude = [\n{''.join(lines)}]" if lines else '# exclude = ["wip/", "*_old.glb"]',
    )


def _pattern(name: str) -> str:
    """Return a TOML string with a pattern for one file. `?` stands for what cannot be written."""
    literal = "".join(c if c.isprintable() and c not in "*[\\" else "?" for c in name)
    return json.dumps(f"/{literal}", ensure_ascii=False)
