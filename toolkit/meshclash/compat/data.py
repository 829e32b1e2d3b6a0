"""The records that a `CollisionManager` returns for `return_data=True`."""

from collections.abc import Hashable, Sequence

from meshclash.kernel.arrays import Floats

Names = tuple[Hashable, Hashable]


class _PairData:
    """A query may return thousands of these, so each only stores its arguments."""

    _names: Names
    _faces: Sequence[int]

    @property
    def names(self) -> set[Hashable]:
        return set(self._names)

    def index(self, name: Hashable) -> int:
        """Return the named object's face, or -1 if the result concerns the solid as a whole."""
        return dict(zip(self._names, self._faces))[name]


class ContactData(_PairData):
    """One contact. `normal` points from the first object to the second."""

    def __init__(
        self, names: Names, faces: Sequence[int], point: Floats, normal: Floats, depth: float
    ) -> None:
        self._names, self._faces = names, faces
        self.point, self.normal, self.depth = point, normal, depth


class DistanceData(_PairData):
    """The closest points of two objects."""

    def __init__(
        self, names: Names, faces: Sequence[int], points: Sequence[Floats], distance: float
    ) -> None:
        self._names, self._faces, self._points, self.distance = names, faces, points, distance

    def point(self, name: Hashable) -> Floats:
        """Return the named object's closest point, in world space."""
        return dict(zip(self._names, self._points))[name]
