"""What the classification of a pair takes and gives, without the names of its parts."""

from typing import Literal, NamedTuple, get_args

from meshclash.kernel.vectors import Vec3

Kind = Literal["duplicate", "enclosed", "overlapping", "near", "touching"]
KINDS: tuple[Kind, ...] = get_args(Kind)  # worst first


class ClashOptions(NamedTuple):
    """The arguments of `Scene.clashes` that affect the result for a pair."""

    tolerance: float | None  # `None` gives each pair its default tolerance
    clearance: float
    hull: bool


class ClashData(NamedTuple):
    """A clash without the names of its parts. It holds for any with the same meshes and poses."""

    kind: Kind
    depth: float
    gap: float
    tolerance: float
    point: Vec3
    caveat: str | None = None  # one of the templates in `caveats.py`
