"""Closest points and intersections of primitives, one or a stack at a time, in 2D and 3D.

The names follow one rule: `closest_on_X`, and `X_Y` with the simpler shape first. They load on
first use, as the mesh queries import this folder's kernels and need none of them.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from meshclash.exports import on_first_use as _on_first_use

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

_HOMES = {
    "aabb_aabb": "geometry.overlaps",
    "closest_on_aabb": "geometry.closest",
    "closest_on_line": "geometry.closest",
    "closest_on_plane": "geometry.closest",
    "closest_on_ray": "geometry.closest",
    "closest_on_segment": "geometry.closest",
    "closest_on_sphere": "geometry.closest",
    "closest_on_triangle": "geometry.closest",
    "distance_squared": "geometry.closest",
    "interval_on_axis": "geometry.separating_axes",
    "line_line": "geometry.lines",
    "obb_obb": "geometry.separating_axes",
    "orient2d": "geometry.exact",
    "orient3d": "geometry.exact",
    "overlap_on_axis": "geometry.separating_axes",
    "plane_aabb": "geometry.overlaps",
    "plane_plane": "geometry.lines",
    "point_sphere": "geometry.overlaps",
    "ray_aabb": "geometry.rays",
    "ray_plane": "geometry.rays",
    "ray_ray": "geometry.lines",
    "ray_sphere": "geometry.rays",
    "ray_triangle": "geometry.exact",
    "segment_segment": "geometry.lines",
    "separating_axis": "geometry.separating_axes",
    "sphere_aabb": "geometry.overlaps",
    "sphere_sphere": "geometry.overlaps",
    "triangle_intersection": "geometry.exact",
    "triangles_intersect": "geometry.exact",
}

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
    __getattr__ = _on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
