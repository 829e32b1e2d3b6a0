"""The flags that choose the pairs which `collide` and `motion` look at, and how they are judged."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from meshclash.cli.loading import bare_length_notes, length_flag
from meshclash.cli.options import option
from meshclash.errors import ArgumentError
from meshclash.files.clash_baseline.search import ClashSearch

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

ToleranceOption = Annotated[
    str | None,
    option(
        "--tolerance -t",
        "LENGTH",
        "An overlap or a gap up to this is touching: 0.1mm, or 0.1 in the scene's unit. "
        "By default 1e-5 of the smaller part.",
    ),
]
ClearanceOption = Annotated[
    str, option("--clearance -c", "LENGTH", "Also list parts that are closer than this.")
]
PartsOption = Annotated[
    list[str] | None,
    option("--parts", "PATTERN", "Only pairs with a part or group like 'bolt*'. Repeatable."),
]
AgainstOption = Annotated[
    list[str] | None,
    option("--against", "PATTERN", "Only pairs whose other part matches. Repeatable."),
]
IgnoreOption = Annotated[
    list[str] | None,
    option("--ignore", "A,B", "Leave out the pairs of two names or patterns. Repeatable."),
]
RelatedOption = Annotated[
    bool, option("--related", None, "Also list pairs that their file says belong together.")
]
AllowFacetsOption = Annotated[
    bool, option("--allow-facets", None, "Pass overlaps no deeper than round parts' facets.")
]


def search_of_flags(
    scene: "Scene",
    tolerance: str | None,
    clearance: str,
    parts: Sequence[str] | None,
    against: Sequence[str] | None,
    ignore: Sequence[str] | None,
    allow_facets: bool,
) -> ClashSearch:
    """Return the search. The scene gets a note for each length that may be misread."""
    scene.notes += bare_length_notes(scene, {"--tolerance": tolerance, "--clearance": clearance})
    return ClashSearch(
        tolerance=None if tolerance is None else length_flag("--tolerance", tolerance, scene.units),
        clearance=length_flag("--clearance", clearance, scene.units),
        parts=parts,
        against=against,
        ignore=[parse_pair("--ignore", text, scene) for text in ignore or ()],
        allow_facets=allow_facets,
    )


def check_pairs(flag: str, texts: Sequence[str] | None) -> None:
    """Refuse a pair with no comma. Call it before the work: in `A B`, B is taken for a file."""
    for text in texts or ():
        if "," not in text:
            raise ArgumentError(
                f"{flag} takes two names or patterns, as in 'pin*,plate', not {text!r}"
            )


def parse_pair(flag: str, text: str, scene: "Scene") -> tuple[str, str]:
    """Split `A,B`. If there are several commas, choose the split that gives most matches."""
    check_pairs(flag, [text])
    splits = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ","]
    return max(splits, key=lambda pair: sum(bool(scene.select(name)) for name in pair))
