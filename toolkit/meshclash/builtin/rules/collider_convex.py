"""The rule `collider-convex`."""

from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.builtin.rules._names import COLLIDERS, colliders
from meshclash.builtin.rules._triangles import lengths
from meshclash.builtin.rules._wording import counted
from meshclash.editor import transformed
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped, format_length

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
        "An engine takes the convex hull of a collider without a word, so a doorway or a hollow in "
        "it is filled. Colliders are known by their names. The faces that lie below the hull are "
        "counted."
    )
    remedy = "Split the collider into convex pieces, each a part of its own."
    options = (COLLIDERS, TOLERANCE)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        parts = colliders(context)
        if not parts:
            raise Skipped("no part is named as a collider")
        for part in parts:
            surface = context.surface_of(part)
            middles = surface.triangles.mean(axis=1)
            nearest = _hull(surface.vertices[np.unique(surface.faces)]).closest_point(middles)
            sunk = np.flatnonzero(
                nearest.distance > context.option(TOLERANCE, part) * surface.diagonal
            )
            if len(sunk):
                sunk = sunk[np.argsort(-nearest.distance[sunk], kind="stable")]
                points = transformed(part.pose, middles[sunk])
                depth = float(lengths(points[0] - transformed(part.pose, nearest.point[sunk[0]])))
                lie = counted(len(sunk), "face lies", "faces lie")
                yield context.finding(
                    f"the collider is concave: {lie} up to "
                    f"{format_length(depth, context.scene.units)} below its hull",
                    count=len(sunk),
                    faces=surface.face_index[sunk],
                    points=points,
                    part=part,
                )


def _hull(points: Floats) -> "mc.Mesh":
    hull = mc.Hull(points)
    return mc.Mesh(hull.vertices, hull.faces)
