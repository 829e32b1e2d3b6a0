"""The demos. Each is a `Viewport`, which `show` and `screenshot` accept and a script can drive."""

from collections.abc import Callable

from meshclash_viewers.demos.aabb import AABBDemo
from meshclash_viewers.demos.demo import Demo
from meshclash_viewers.demos.gjk import GJKDemo
from meshclash_viewers.demos.primitives import PrimitivesDemo
from meshclash_viewers.demos.triangles import TrianglesDemo

DEMOS: dict[str, Callable[[], Demo]] = {
    "aabb": AABBDemo,
    "triangles": TrianglesDemo,
    "gjk": GJKDemo,
    "primitives": PrimitivesDemo,
}

__all__ = ["DEMOS", "AABBDemo", "Demo", "GJKDemo", "PrimitivesDemo", "TrianglesDemo"]
