"""Closest points and intersections of primitives, one or a stack at a time, in 2D and 3D.

The names follow one rule: `closest_on_X`, and `X_Y` with the simpler shape first. They load on
first use, as the mesh queries import this folder's kernels and need none of them.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from meshclash.geometry.closest import (
        closest_on_aabb,
        closest_on_line,
        closest_on_plane,
        closest_on_ray,
        closest_on_segment,
        closest_on_sphere,
        closest_on_triangle,
        distance_squared,
    )
    from meshclash.geometry.exact import (
        orient2d,
        orient3d,
        ray_triangle,
        triangle_intersection,
        triangles_intersect,
    )
    from meshclash.geometry.lines import line_line, plane_plane, ray_ray, segment_segment
    from meshclash.geometry.overlaps import (
        aabb_aabb,
        plane_aabb,
        point_sphere,
        sphere_aabb,
        sphere_sphere,
    )
    from meshclash.geometry.rays import ray_aabb, ray_plane, ray_sphere
    from meshclash.geometry.separating_axes import (
        interval_on_axis,
        obb_obb,
        overlap_on_axis,
        separating_axis,
    )

_HOMES = ("closest", "exact", "lines", "overlaps", "rays", "separating_axes")

__all__ = [
    "aabb_aabb",
    "closest_on_aabb",
    "closest_on_line",
    "closest_on_plane",
    "closest_on_ray",
    "closest_on_segment",
    "closest_on_sphere",
    "closest_on_triangle",
    "distance_squared",
    "interval_on_axis",
    "line_line",
    "obb_obb",
    "orient2d",
    "orient3d",
    "overlap_on_axis",
    "plane_aabb",
    "plane_plane",
    "point_sphere",
    "ray_aabb",
    "ray_plane",
    "ray_ray",
    "ray_sphere",
    "ray_triangle",
    "segment_segment",
    "separating_axis",
    "sphere_aabb",
    "sphere_sphere",
    "triangle_intersection",
    "triangles_intersect",
]

if not _TYPE_CHECKING:  # a type checker should flag a misspelt name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (_import_module(f"{__name__}.{home}") for home in _HOMES)
        globals()[name] = next(getattr(m, name) for m in modules if hasattr(m, name))
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
