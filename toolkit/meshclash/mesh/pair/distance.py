"""The result of `meshclash.distance`."""

from typing import cast

from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.results import FloatOrArray, Frozen, IntOrArray, in_kind, vectors_in_kind


class Distance(Frozen):
    """The distance between two shapes, and their closest points (witness points).

    For a stack of poses, each field is an array with the stack's leading axes.
    """

    _rows: Records
    _shape: tuple[int, ...]

    def __init__(self, rows: Records, shape: tuple[int, ...]) -> None:
        vars(self).update(_rows=rows, _shape=shape)

    @property
    def distance(self) -> FloatOrArray:
        """0 if the shapes intersect. Infinite beyond `max_distance`, or if a mesh has no area."""
        return cast(FloatOrArray, in_kind(self._rows["distance"], self._shape))

    @property
    def point_a(self) -> Floats:
        """The closest point of a, in world space. If the shapes intersect, it lies in both."""
        return vectors_in_kind(self._rows["point_a"], self._shape)

    @property
    def point_b(self) -> Floats:
        """The closest point of b. Both points are NaN where the distance is infinite."""
        return vectors_in_kind(self._rows["point_b"], self._shape)

    @property
    def face_a(self) -> IntOrArray:
        """The face that `point_a` is on; -1 for a convex shape, or if one contains the other."""
        return cast(IntOrArray, in_kind(self._rows["face_a"], self._shape))

    @property
    def face_b(self) -> IntOrArray:
        """The face that `point_b` is on; -1 for a convex shape, or if one contains the other."""
        return cast(IntOrArray, in_kind(self._rows["face_b"], self._shape))

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in ("distance", "point_a", "point_b"))
        return f"Distance({', '.join(shown)})"
