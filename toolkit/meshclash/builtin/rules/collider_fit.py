"""The rule `collider-fit`."""

import re
from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.builtin.rules._names import COLLIDERS, colliders
from meshclash.builtin.rules._triangles import lengths
from meshclash.editor import transformed
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

MAX_UNCOVERED = Option(
    "max_uncovered", 0.05, "How far the part may stick out, as a share of its diagonal."
)
MAX_EXCESS = Option(
    "max_excess", 0.25, "How far a collider may stick out, as a share of the part's diagonal."
)

_CELLS = 100  # across the grid that thins the probes, so a cell is 1% of the part at most
_NUMBER = re.compile(r"[ ._#-]\d+$")


class ColliderFit:
    name = "collider-fit"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "scene"
    enabled_by_default = False
    summary = "Colliders that do not match the part they are named after."
    help = (
        "Where the part sticks out, things pass through it; where the collider does, they hit thin "
        "air. `UCX_Door` and `UCX_Door_01` belong to the part `Door`, and all colliders of a part "
        "are taken together. Corners and the middles of faces are measured. A collider that names "
        "no part is reported too."
    )
    remedy = (
        "Move or reshape the collider, or correct its name. In Blender, Mesh > Convex Hull on a "
        "copy of the part makes one that fits."
    )
    options = (COLLIDERS, MAX_UNCOVERED, MAX_EXCESS)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        parts = colliders(context)
        if not parts:
            raise Skipped("no part is named as a collider")
        by_target: dict[str, list[mc.Part]] = {}
        for collider in parts:
            name = _target(context, collider)
            if name in context.scene and name != collider.name:
                by_target.setdefault(name, []).append(collider)
            else:
                yield context.finding(
                    f"the collider is for a part {name!r}, which the model does not have",
                    kind="orphan",
                    points=_probes(_in_world(context, collider)).mean(axis=0),
                    part=collider,
                )
        for name, group in by_target.items():
            if len(context.surface_of(context.scene[name]).faces):
                yield from _misfits(context, context.scene[name], group)


def _target(context: RuleContext, collider: "mc.Part") -> str:
    """Strip a collider's prefix or suffix, then trailing numbers until the name is a part's."""
    name = re.sub(context.option(COLLIDERS, collider), "", collider.name, count=1)
    while name not in context.scene and _NUMBER.search(name):
        name = _NUMBER.sub("", name)
    return name


def _misfits(context: RuleContext, part: "mc.Part", group: list["mc.Part"]) -> Iterator[Finding]:
    target, shapes = _in_world(context, part), [_in_world(context, each) for each in group]
    size = float(lengths(target.bounds[1] - target.bounds[0]))

    def sticking_out(mesh: mc.Mesh, others: list[mc.Mesh], share: float) -> tuple[Floats, float]:
        """Return the probes too far outside `others`, furthest first, and their worst distance."""
        probes = _probes(mesh)
        distance = np.min([other.signed_distance(probes) for other in others], axis=0)
        far = np.argsort(-distance, kind="stable")[: np.count_nonzero(distance > share * size)]
        return probes[far], float(distance.max())

    points, distance = sticking_out(target, shapes, context.option(MAX_UNCOVERED, group[0]))
    if len(points):
        message = f"{part.name!r} sticks out of its colliders by {context.format_length(distance)}"
        yield context.finding(
            message, kind="uncovered", size=distance, points=points, part=group[0], other=part
        )
    for collider, shape in zip(group, shapes):
        points, distance = sticking_out(shape, [target], context.option(MAX_EXCESS, collider))
        if len(points):
            message = (
                f"the collider sticks out of {part.name!r} by {context.format_length(distance)}"
            )
            yield context.finding(
                message, kind="excess", size=distance, points=points, part=collider, other=part
            )


def _in_world(context: RuleContext, part: "mc.Part") -> "mc.Mesh":
    surface = context.surface_of(part)
    mesh = surface.subset(surface.distinct)
    precision = mesh.precision * float(np.linalg.norm(part.pose[:3, :3], 2))
    return mc.Mesh(transformed(part.pose, mesh.vertices), mesh.faces, precision=precision)


def _probes(mesh: "mc.Mesh") -> Floats:
    """Return the vertices and face centroids, thinned to one in each cell of a grid."""
    points = np.concatenate([mesh.vertices, mesh.vertices[mesh.faces].mean(axis=1)])
    offsets = points - points.min(axis=0)
    cells = (offsets / (offsets.max() or 1) * _CELLS).astype(np.intp)
    keys = np.ravel_multi_index(tuple(cells.T), (_CELLS + 1,) * 3)
    return points[np.unique(keys, return_index=True)[1]]
