"""The answer of `meshclash.distance`."""

from typing import Any

from meshclash.kernel.arrays import Floats, Records
from meshclash.mesh.results import Frozen, in_kind


class Distance(Frozen):
    """How far apart two shapes are, and where. For a stack, each field has its leading axes."""

    _gaps: Records
    _leading: tuple[int, ...]

    def __init__(self, gaps: Records, leading: tuple[int, ...]) -> None:
        vars(self).update(_gaps=gaps, _leading=leading)

    @property
    def distance(self) -> Any:
        """0 if they intersect; infinite beyond `max_distance`, or if a mesh has no surface."""
        return self._field("distance")

    @property
    def point_a(self) -> Floats:
        """a's closest point, in the world. If they intersect, it is a point of both."""
        return self._field("point_a")  # type: ignore[no-any-return]

    @property
    def point_b(self) -> Floats:
        """b's closest point. Both are NaN where the distance is infinite."""
        return self._field("point_b")  # type: ignore[no-any-return]

    @property
    def face_a(self) -> Any:
        """The face that holds `point_a`; -1 for a convex shape, or where one encloses the other."""
        return self._field("face_a")

    @property
    def face_b(self) -> Any:
        return self._field("face_b")

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in ("distance", "point_a", "point_b"))
        return f"Distance({', '.join(shown)})"

    def _field(self, name: str) -> Any:
        return in_kind(self._gaps[name], self._leading)
