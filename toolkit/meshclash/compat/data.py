"""The records that a `CollisionManager` returns for `return_data=True`."""

from collections.abc import Hashable, Sequence

from meshclash.kernel.arrays import Floats

Names = tuple[Hashable, Hashable]


class _PairData:
    def __init__(self, names: Names, faces: Sequence[int]) -> None:
        self.names = set(names)
        self._faces = dict(zip(names, faces))

    def index(self, name: Hashable) -> int:
        """Return the named object's face, or -1 if the result concerns the solid as a whole."""
        return self._faces[name]


class ContactData(_PairData):
    """One contact. `normal` points from the first object to the second."""

    def __init__(
        self, names: Names, faces: Sequence[int], point: Floats, normal: Floats, depth: float
    ) -> None:
        super().__init__(names, faces)
        self.point, self.normal, self.depth = point, normal, depth


class DistanceData(_PairData):
    """The closest points of two objects."""

    def __init__(
        self, names: Names, faces: Sequence[int], points: Sequence[Floats], distance: float
    ) -> None:
        super().__init__(names, faces)
        self.distance = distance
        self._points = dict(zip(names, points))

    def point(self, name: Hashable) -> Floats:
        """Return the named object's closest point, in world space."""
        return self._points[name]
