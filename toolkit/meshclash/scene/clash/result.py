"""What is the matter between two parts, how much, and where."""

from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from meshclash.kernel.arrays import Floats, read_only
from meshclash.kernel.vectors import Vec3
from meshclash.mesh.contacts import Contacts
from meshclash.mesh.results import Frozen
from meshclash.scene.clash.chord_error import facet_error
from meshclash.scene.part import Part, contacts_of

Kind = Literal["duplicate", "enclosed", "overlapping", "near", "touching"]
KINDS: tuple[Kind, ...] = get_args(Kind)  # worst first

_FACET_SLACK = 1.05  # a facet's depth is an estimate


class ClashOptions(NamedTuple):
    """What pairs are judged by. Without a `tolerance`, each pair has its own."""

    tolerance: float | None
    clearance: float
    hull: bool


class ClashData(NamedTuple):
    """A clash without its names: it holds for any parts with those meshes and poses."""

    kind: Kind
    depth: float
    gap: float
    tolerance: float
    point: Vec3


class Clash(Frozen):
    """Two parts, by name and in the scene's order, that overlap, touch or come too close.

    `depth` is the thickness of their overlap, and `point` the centre of a ball that thick which
    lies in both. Without a depth, `point` is where they touch, or halfway across the `gap`.
    """

    a: str
    b: str
    kind: Kind
    depth: float
    gap: float
    tolerance: float
    point: Floats
    _parts: tuple[Part, Part]

    def __init__(self, a: Part, b: Part, verdict: ClashData) -> None:
        vars(self).update(verdict._asdict(), point=read_only(np.array(verdict.point)))
        vars(self).update(a=a.name, b=b.name, _parts=(a, b))

    @cached_property
    def contacts(self) -> Contacts:
        """The faces that meet, where the parts stood when they were judged. There may be none."""
        return contacts_of(*self._parts)

    @cached_property
    def facet_error(self) -> float:
        """How far the faces that graze each other lie from the round surfaces they stand for.

        An overlap no deeper than this may be an exact fit in the model that the meshes came from.
        """
        return facet_error(*self._parts, self.contacts.pairs)

    @property
    def faceted(self) -> bool:
        """Whether it is an overlap that `facet_error` can explain."""
        return self.kind == "overlapping" and self.depth <= _FACET_SLACK * self.facet_error

    def __repr__(self) -> str:
        size = f"gap {self.gap:.3g}" if self.gap else f"depth {self.depth:.3g}"
        return f"<Clash: {self.a!r} and {self.b!r}, {self.kind}, {size}>"


def worst_first(clash: Clash) -> tuple[int, float, float]:
    """A key to sort by."""
    return KINDS.index(clash.kind), -clash.depth, clash.gap
