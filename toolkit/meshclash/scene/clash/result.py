"""The options of a search for clashes, and its results."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from meshclash.kernel.arrays import Floats, read_only
from meshclash.kernel.lazy import lazy
from meshclash.kernel.results import Frozen
from meshclash.kernel.vectors import Vec3
from meshclash.mesh.contacts import Contacts
from meshclash.scene.clash.chord_error import chord_error_between
from meshclash.scene.part import Part, contacts_of

Kind = Literal["duplicate", "enclosed", "overlapping", "near", "touching"]
KINDS: tuple[Kind, ...] = get_args(Kind)  # worst first

# The estimate of a chord error is up to 0.7% low for even facets of a circle. The rest of this
# margin is a heuristic allowance for uneven facets.
_CHORD_ERROR_MARGIN = 1.05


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

    def __init__(self, a: Part, b: Part, data: ClashData) -> None:
        vars(self).update(data._asdict(), point=read_only(np.array(data.point)))
        vars(self).update(a=a.name, b=b.name, _parts=(a, b))

    @lazy
    def contacts(self) -> Contacts:
        """The intersecting faces, if any, at the poses that the parts had during the search."""
        return contacts_of(*self._parts)

    @lazy
    def facet_error(self) -> float:
        """The estimated chord error: how far the faces here lie from the true curved surfaces.

        An overlap no deeper than this may be an exact fit in the model that the meshes came from.
        """
        return chord_error_between(*self._parts, self.contacts.pairs)

    @property
    def faceted(self) -> bool:
        """Whether this is an overlap that `facet_error` can explain."""
        return self.kind == "overlapping" and self.depth <= _CHORD_ERROR_MARGIN * self.facet_error

    def __repr__(self) -> str:
        size = f"gap {self.gap:.3g}" if self.gap else f"depth {self.depth:.3g}"
        return f"<Clash: {self.a!r} and {self.b!r}, {self.kind}, {size}>"


def worst_first(clash: Clash) -> tuple[int, float, float]:
    """Return a sort key: by kind, then the deepest, then the closest."""
    return KINDS.index(clash.kind), -clash.depth, clash.gap
