"""The rule `z-fighting`."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.rules._faults import connected, ranked
from meshclash.builtin.rules._names import STAND_INS, real_parts
from meshclash.builtin.rules._triangles import (
    SAMPLES,
    area_vectors,
    dots,
    faces_to_probe,
    is_mirror,
    lengths,
    reliable_normals,
)
from meshclash.builtin.rules._wording import how_many, in_places
from meshclash.editor import transformed
from meshclash.plugins import Finding, Option, RuleContext, Scope, Severity, Skipped

MAX_GAP = Option(
    "max_gap",
    1e-5,
    "How close faces must be, as a share of the smaller part's diagonal.",
    minimum=1e-9,
    maximum=1,
)

# Faces at a greater angle flicker only along the line where they cross. The angle is a heuristic.
_PARALLEL = math.cos(math.radians(0.1))
_MIN_AREA = 1e-5  # as a share of the diagonal squared: a few pixels when the part fills the screen
_LARGE_FACES = 500  # a face is large if it has over 1/500 of the area, so there are at most 500
_RAYS_AT_ONCE = 1024  # small enough that the search stops soon after it has found too many pairs

# The barycentric coordinates of 78 more samples for a large face. They are offset from the lines
# on which a regular tessellation has its edges.
_LATTICE = (
    np.array([(a + 0.31, b + 0.37, 11.32 - a - b) for a in range(12) for b in range(12 - a)]) / 12
)


class _WorldFaces(NamedTuple):
    """The parts' faces in one stack, with the part and the face that each came from."""

    triangles: Floats
    normals: Floats
    part: Ints
    face: Ints
    corners: Ints  # (n, 3): the numbers of the welded vertices, which no two parts share

    @classmethod
    def of(cls, context: RuleContext, parts: list["mc.Part"]) -> "_WorldFaces":
        stacks, first_vertex = [], 0
        for index, part in enumerate(parts):
            surface = context.surface_of(part)
            triangles = transformed(part.pose, surface.triangles[surface.distinct])
            normals = reliable_normals(triangles) * (-1 if is_mirror(part.pose) else 1)
            kept = normals.any(axis=1)
            owner, face = np.full(kept.sum(), index), surface.face_index[surface.distinct[kept]]
            corners = surface.faces[surface.distinct[kept]].astype(np.int64) + first_vertex
            stacks.append((triangles[kept], normals[kept], owner, face, corners))
            first_vertex += len(surface.vertices)
        return cls(*map(np.concatenate, zip(*stacks)))


class ZFighting:
    name = "z-fighting"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "scene"
    enabled_by_default = False
    summary = "Faces that lie on each other and look the same way."
    help = (
        "The depth buffer cannot tell which is in front, so they flicker as the camera moves. "
        "Faces that rest back to back do not, and exact copies within a mesh are left to "
        "duplicate-face. Each face is tried at a few points, a large one at more, so a narrow "
        "overlap can be missed. Pairs of faces are counted."
    )
    remedy = (
        "Delete or cut away the covered face, or lift the upper one clear. In Blender, Mesh > "
        "Transform > Shrink/Fatten lifts it. In a CAD tool, Combine the bodies."
    )
    options = (MAX_GAP, STAND_INS)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        parts = real_parts(context)
        if not parts:
            raise Skipped("the model has no faces that are drawn")
        world = _WorldFaces.of(context, parts)
        sizes = np.array([_size(context, part) for part in parts])
        gaps = sizes * [context.option(MAX_GAP, part) for part in parts]
        limit = context.settings.max_counted
        pairs, points, complete = _coplanar_pairs(world, gaps[world.part], limit)
        owners = world.part[pairs]
        areas = lengths(area_vectors(world.triangles))[pairs] / 2
        smaller = np.where(areas[:, 0] <= areas[:, 1], *pairs.T)  # It bounds the pair's overlap.
        shares = areas.min(axis=1) / sizes[owners].min(axis=1) ** 2
        inner = owners[:, 0] == owners[:, 1]
        seen = set()
        # A part gets one finding for pairs within it, and one for pairs with later parts.
        for rows in _groups(2 * owners[:, 0] + ~inner):
            part, within = parts[owners[rows[0], 0]], inner[rows[0]]
            if shares[rows].sum() < _MIN_AREA or (within and part.mesh in seen):
                continue
            faces, least = smaller[rows], context.min_size(part)
            faults = ranked(rows, connected(world.corners[faces]), world.triangles[faces], least)
            if not faults:
                continue
            rows = faults.items
            message = how_many(len(rows), "pair of faces flickers", "pairs of faces flicker")
            others = [parts[index] for index in np.unique(owners[rows, 1])]
            if within:
                seen.add(part.mesh)
            else:
                more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
                message += f" between this part and {others[0].name!r}{more}"
            yield context.finding(
                f"{message}, {in_places(context, faults)}",
                count=len(rows),
                size=faults.size,
                complete=complete,
                kind="within" if within else "between",
                faces=world.face[pairs[rows] if within else pairs[rows, 0]],
                points=points[rows],
                part=part,
                other=None if within else others[0],
            )


def _size(context: RuleContext, part: "mc.Part") -> float:
    return context.surface_of(part).diagonal * float(np.linalg.norm(part.pose[:3, :3], 2))


def _coplanar_pairs(world: _WorldFaces, gaps: Floats, limit: int) -> tuple[Ints, Floats, bool]:
    """Return the sorted pairs that flicker, a point on each, and whether the list is complete."""
    corners = world.triangles.reshape(-1, 3)
    mesh = mc.Mesh(corners, np.arange(len(corners)).reshape(-1, 3))
    pairs, points, found = [np.zeros((0, 2), np.intp)], [np.zeros((0, 3))], 0
    for faces, samples in _samples(world.triangles):
        # Each ray passes through its own face, from one gap behind it to one gap in front.
        across = world.normals[faces] * gaps[faces, None]
        hits = mesh.raycast_all(samples - across, across, t_max=2)
        own, other = faces[hits.ray], hits.face
        close = np.abs(hits.t - 1) * gaps[own] <= gaps[other]
        coplanar = (
            (own != other) & close & (dots(world.normals[own], world.normals[other]) > _PARALLEL)
        )
        pairs.append(np.sort(np.column_stack([own, other])[coplanar], axis=1))
        points.append(samples[hits.ray[coplanar]])
        if (found := found + len(pairs[-1])) > 2 * len(SAMPLES) * limit:
            break
    distinct, first = np.unique(np.concatenate(pairs), axis=0, return_index=True)
    return distinct, np.concatenate(points)[first], found <= 2 * len(SAMPLES) * limit


def _samples(triangles: Floats) -> Iterator[tuple[Ints, Floats]]:
    """Yield batches of sample points, each as the faces and the points on them."""
    areas = lengths(area_vectors(triangles))
    large = np.flatnonzero(areas > areas.sum() / _LARGE_FACES)
    for faces, weights in (faces_to_probe(triangles), SAMPLES), (large, _LATTICE):
        step = _RAYS_AT_ONCE // len(weights)
        for batch in (faces[start : start + step] for start in range(0, len(faces), step)):
            yield batch.repeat(len(weights)), (weights @ triangles[batch]).reshape(-1, 3)


def _groups(keys: Ints) -> list[Ints]:
    """Return, for each distinct key, the indices at which it occurs."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.unique(keys[order], return_index=True)[1])[1:]
