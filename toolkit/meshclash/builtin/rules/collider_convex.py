"""The rule `collider-convex`."""

from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.builtin.rules._names import COLLIDERS, colliders
from meshclash.builtin.rules._triangles import lengths
from meshclash.builtin.rules._wording import how_many
from meshclash.editor import transformed
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

TOLERANCE = Option(
    "tolerance", 1e-3, "The deepest dent allowed, as a share of the diagonal.", minimum=1e-7
)


class ColliderConvex:
    name = "collider-convex"
    version = 1
    severity: Severity = "error"
    scope: Scope = "scene"
    enabled_by_default = False
    summary = "Colliders that are not convex."
    help = (
        "An engine silently takes the convex hull of a collider, so a doorway or a hollow in "
        "it is filled. Colliders are known by their names. The faces that lie below the hull are "
        "counted."
    )
    remedy = (
        "Split the collider into convex pieces, each a part of its own. In Blender, use Mesh > "
        "Separate, then Mesh > Convex Hull on each piece."
    )
    options = (COLLIDERS, TOLERANCE)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        parts = colliders(context)
        if not parts:
            raise Skipped("no part is named as a collider")
        for part in parts:
            surface = context.surface_of(part)
            centroids = surface.triangles.mean(axis=1)
            nearest = _hull(surface.vertices[np.unique(surface.faces)]).closest_point(centroids)
            concave = np.flatnonzero(
                nearest.distance > context.option(TOLERANCE, part) * surface.diagonal
            )
            if len(concave):
                points = transformed(part.pose, centroids[concave])
                depths = lengths(points - transformed(part.pose, nearest.point[concave]))
                order = np.argsort(-nearest.distance[concave], kind="stable")
                order = order[depths[order] >= context.min_size(part)]
                concave, points, depth = concave[order], points[order], float(depths.max())
                lie = how_many(len(concave), "face lies", "faces lie")
                yield context.finding(
                    f"the collider is concave: {lie} up to "
                    f"{context.format_length(depth)} below its hull",
                    count=len(concave),
                    size=depth,
                    faces=surface.face_index[concave],
                    points=points,
                    part=part,
                )


def _hull(points: Floats) -> "mc.Mesh":
    hull = mc.Hull(points)
    return mc.Mesh(hull.vertices, hull.faces)
