"""A clash between two parts."""

from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Floats, read_only
from meshclash.kernel.lazy import lazy
from meshclash.kernel.results import Frozen
from meshclash.kernel.vectors import Vec3
from meshclash.mesh.contacts import Contacts
from meshclash.scene.clash.buried_faces import without_buried_faces
from meshclash.scene.clash.chord_error import chord_error_between, flat_faces_overlap
from meshclash.scene.clash.overlap import is_closed, overlap_volume
from meshclash.scene.clash.pair import Body, Extent, Pair, named_solid
from meshclash.scene.clash.places import middle_of_contact, separate_overlaps
from meshclash.scene.clash.tolerances import scales_of, tolerances_of
from meshclash.scene.clash.verdict import KINDS, ClashData, Kind
from meshclash.scene.clash.verdict import ClashOptions as ClashOptions
from meshclash.scene.notebook import html_table
from meshclash.scene.part import Part, distinct_contacts_of
from meshclash.scene.relations import belong_together

# The estimate of a chord error is up to 0.7% low for even facets of a circle. The rest of this
# margin is a heuristic allowance for uneven facets.
_CHORD_ERROR_MARGIN = 1.05


class Place(NamedTuple):
    """One of the separate overlaps of two parts. Its fields mean the same as a clash's."""

    point: Floats
    depth: float


class Clash(Frozen):
    """Two parts, by name and in the scene's order, that overlap, touch or come too close.

    `depth` is the thickness of their overlap, and `point` the centre of a ball that thick which
    lies in both. Without a depth, `point` is where they touch, or halfway across the `gap`.
    `caveat` is `None`, or a sentence that says why the verdict cannot be trusted.
    """

    a: str
    b: str
    kind: Kind
    depth: float
    gap: float
    tolerance: float
    caveat: str | None
    _point: Vec3
    _parts: tuple[Part, Part]
    _options: ClashOptions

    def __init__(
        self, a: Part, b: Part, data: ClashData, options: ClashOptions | None = None
    ) -> None:
        vars(self).update(
            a=a.name,
            b=b.name,
            kind=data.kind,
            depth=data.depth,
            gap=data.gap,
            tolerance=data.tolerance,
            caveat=data.caveat and data.caveat.format(a=a.name, b=b.name),
            _point=data.point,
            _parts=(a, b),
            _options=options or ClashOptions(data.tolerance, 0.0, False),
        )

    @lazy
    def point(self) -> Floats:
        is_contact = self.kind == "touching" and not (self.depth or self.gap or self._options.hull)
        middle = middle_of_contact(*self._parts) if is_contact else None
        return read_only(np.array(self._point) if middle is None else middle)

    @property
    def passes(self) -> bool:
        """Whether the parts only touch, and that verdict has no caveat."""
        return self.kind == "touching" and self.caveat is None

    @property
    def related(self) -> bool:
        """Whether their file says that the parts belong together. That excuses no duplicate."""
        return self.kind != "duplicate" and belong_together(*self._parts)

    @lazy
    def contacts(self) -> Contacts:
        """The intersecting faces, if any, at the poses that the parts had during the search.

        Of a face that a mesh repeats, only the first copy is listed.
        """
        return distinct_contacts_of(*self._parts)

    @lazy
    def volume(self) -> float | None:
        """The volume that the parts share, or `None` unless both are closed."""
        hull = self._options.hull
        if not (hull or all(map(is_closed, self._parts))):
            return None
        return overlap_volume(*self._parts, self.point, hull=hull) if self.depth else 0.0

    @lazy
    def places(self) -> tuple[Place, ...]:
        """The separate overlaps that exceed the tolerance, deepest first.

        The first place is always the clash's own point and depth, even if the parts only touch.
        """
        extents = [Extent(self.depth, tuple(self.point.tolist()))]
        if self.kind in ("enclosed", "overlapping") and not self._options.hull:
            extents = separate_overlaps(without_buried_faces(self._pair()), extents[0])
        return tuple(Place(read_only(np.array(point)), depth) for depth, point in extents)

    @lazy
    def facet_error(self) -> float:
        """The estimated chord error: how far the faces here lie from the true curved surfaces.

        An overlap no deeper than this may be an exact fit in the model that the meshes came from.
        """
        return chord_error_between(self._pair())

    @lazy
    def faceted(self) -> bool:
        """Whether this is an overlap that `facet_error` can explain."""
        if self.kind != "overlapping" or self.caveat:
            return False
        is_shallow = self.depth <= _CHORD_ERROR_MARGIN * self.facet_error
        return is_shallow and not flat_faces_overlap(self._pair(), self.depth)

    def _pair(self) -> Pair:
        """Make the pair again. It holds addresses, so a clash that kept it could not be pickled."""
        scales = scales_of(self._parts)
        a, b = (Body(part, scale, named_solid(part)) for part, scale in zip(self._parts, scales))
        return Pair(a, b, tolerances_of(a.scale, b.scale, self._options))

    def __repr__(self) -> str:
        size = f"gap {self.gap:.3g}" if self.gap else f"depth {self.depth:.3g}"
        caveat = ", with a caveat" if self.caveat else ""
        return f"<Clash: {self.a!r} and {self.b!r}, {self.kind}, {size}{caveat}>"

    def _repr_html_(self) -> str:
        size = f", with a gap of {self.gap:.3g}" if self.gap else ""
        rows = [(f"{d:.3g}", *(f"{x:.6g}" for x in point)) for point, d in self.places]
        volume = [f"They share a volume of {self.volume:.3g}."] if self.volume else []
        notes = [*volume, *filter(None, [self.caveat]), "Figures are in the scene's unit."]
        caption = f"{self.a} and {self.b}: {self.kind}{size}"
        return html_table(caption, ("depth", "x", "y", "z"), rows, len(rows), notes)


def worst_first(clash: Clash) -> tuple[int, bool, float, float]:
    """Return a sort key: by kind, then those that do not pass, the deepest, and the closest."""
    return KINDS.index(clash.kind), clash.passes, -clash.depth, clash.gap
