"""Patches: groups of faces that are joined by edges with exactly two faces, each wound one way."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.kernel.lazy import lazy
from meshclash.mesh.faces import crossed, normalised, unit_normals
from meshclash.mesh.interior import boundary_edges
from meshclash.mesh.measures import Pieces, measure
from meshclash.mesh.topology import EdgeKind, Topology, connected_groups

# A patch encloses a volume if the caps of its holes have less than this share of its own area. A
# cube without two of its sides does, and the three sides round one corner do not.
_SMALL_CAPS = 0.5
# It also does if its holes are flat, as under a cone or a box without a bottom. A hole is flat if
# its rim strays from a plane by less than this share of the patch's mean height over its caps.
_FLAT_RIM = 0.25
# But the patch itself must not be flat: no projection of it may have this share of its area.
_FLAT_PATCH = 0.9


class Patches:
    """The patches of distinct faces. `faces` are those faces, turned to agree within each patch.

    `turn` is -1 for a face that was turned, and 1 for the others. `of_face` has each face's patch.
    """

    def __init__(self, vertices: Floats, topology: Topology) -> None:
        self.vertices, self.topology = vertices, topology
        self.of_face, self.turn = _orient(topology)
        self.faces = repeated(topology.faces, self.turn)
        self.area = measure(vertices, self.faces, self.of_face).area

    def __len__(self) -> int:
        return len(self.area)

    @lazy
    def is_branched(self) -> Bools:
        """For each patch, whether it has an edge with three faces or more."""
        faces = self.topology.half_edges(EdgeKind.NONMANIFOLD) // 3
        return np.bincount(self.of_face[faces], minlength=len(self)) > 0

    @property
    def is_closed(self) -> Bools:
        return np.asarray(np.bincount(self._cap_patch, minlength=len(self)) == 0)

    @property
    def volume(self) -> Floats:
        """Each patch's signed volume, with its holes capped."""
        return self._with_caps.volume

    @lazy
    def encloses(self) -> Bools:
        """For each patch, whether its shape alone shows that it bounds a volume."""
        rim, patch, hole = self._capped.rim, self._cap_patch, self._capped.hole
        spokes = self._capped.vertices[rim] - self._capped.centres[hole, None]
        vector_areas = crossed(spokes[:, 0], spokes[:, 1]) / 2
        normals = normalised(sums_by(hole, vector_areas, len(self._capped.centres)))[hole]
        stray = np.zeros(len(self))
        np.maximum.at(stray, patch, np.abs((spokes[:, 0] * normals).sum(axis=1)))
        cap_area = self._with_caps.area - self.area
        projected_area = np.hypot.reduce(sums_by(patch, vector_areas, len(self)), axis=1)
        has_flat_holes = stray * cap_area < _FLAT_RIM * np.abs(self.volume)
        is_flat = projected_area >= _FLAT_PATCH * self.area
        return np.asarray((cap_area < _SMALL_CAPS * self.area) | (has_flat_holes & ~is_flat))

    @lazy
    def _capped(self) -> "Capped":
        return capped(self.vertices, self.faces, self.of_face)

    @property
    def _cap_patch(self) -> Indices:
        return self._capped.group[len(self.faces) :]

    @lazy
    def _with_caps(self) -> Pieces:
        return measure(self._capped.vertices, self._capped.faces, self._capped.group)


def _orient(topology: Topology) -> tuple[Indices, Ints]:
    """Return each face's patch, and -1 if it must be turned to agree with the patch's first face.

    The method uses the orientation double cover. Face f has two nodes in a graph: 2f as it is, and
    2f + 1 turned over. Two nodes are joined if they agree in winding across an edge. An orientable
    patch then forms two components, one for each consistent orientation. A Moebius strip forms a
    single component, and is left as it is.
    """
    disagrees = topology.kind == EdgeKind.INCONSISTENT.value
    has_two_faces = disagrees | (topology.kind == EdgeKind.MANIFOLD.value)
    half_edges = np.arange(len(has_two_faces), dtype=np.int32)
    # The later half-edge of each edge points to its twin. Every other one points to itself.
    twins = np.where(has_two_faces, topology.edge, half_edges)
    neighbours = (2 * (twins // 3) + (disagrees & (twins != half_edges))).reshape(-1, 3)
    graph = np.hstack([neighbours, neighbours ^ 1]).reshape(-1, 3).astype(np.int32)
    components = connected_groups(graph)
    as_is, turned = components[0::2], components[1::2]
    return renumbered(np.minimum(as_is, turned)), np.where(turned < as_is, -1, 1)


class Capped(NamedTuple):
    """Groups of faces that share no vertex, with a fan of faces over each hole."""

    vertices: Floats
    faces: Indices  # the given faces, then one cap for each edge of `rim`
    group: Indices  # for each of `faces`
    rim: Indices  # the boundary edges, (k, 2)
    hole: Indices  # for each edge of `rim`
    centres: Floats  # for each hole, the apex of its fan


def capped(vertices: Floats, faces: Indices, group: Indices) -> Capped:
    """Separate groups of consistently wound faces, and close their holes."""
    keys = group[:, None].astype(np.int64) * len(vertices) + faces
    used, own_faces = np.unique(keys, return_inverse=True)
    points, faces = vertices[used % len(vertices)], own_faces.reshape(-1, 3).astype(np.int32)
    rim = boundary_edges(Topology(faces, len(points)))
    edge_from = np.zeros(len(points), np.int32)
    edge_from[rim[:, 0]] = np.arange(len(rim))
    hole = connected_groups(np.ascontiguousarray(edge_from[rim]))
    sizes = np.bincount(hole)
    centres = sums_by(hole, points[rim[:, 0]], len(sizes)) / sizes[:, None]
    caps = np.column_stack([rim[:, 1], rim[:, 0], len(points) + hole]).astype(np.int32)
    group = np.concatenate([group, used[rim[:, 0]] // len(vertices)]).astype(np.int32)
    return Capped(np.vstack([points, centres]), np.vstack([faces, caps]), group, rim, hole, centres)


class Samples(NamedTuple):
    """Points on faces, with a row of equal length for each group of faces."""

    points: Floats  # (groups, count, 3)
    normals: Floats  # (groups, count, 3)
    face: Ints  # (groups, count)


def sample(vertices: Floats, faces: Indices, group: Indices, count: int) -> Samples:
    """Spread `count` points evenly over the area of each group. They are the same on every call."""
    order = np.argsort(group, kind="stable")
    totals = np.concatenate([[0], np.cumsum(face_areas(vertices, faces)[order])])
    limits = np.searchsorted(group[order], np.arange(group.max() + 2))[:, None]
    start, stop = limits[:-1], limits[1:]
    targets = totals[start] + (np.arange(count) + 0.5) / count * (totals[stop] - totals[start])
    face = order[np.clip(np.searchsorted(totals, targets) - 1, start, stop - 1)]
    corners = vertices[faces[face.ravel()]]
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], len(corners))[:, :, None]
    points = corners[:, 0] + (weights * (corners - corners[:, :1])).sum(axis=1)
    shape = *face.shape, 3
    return Samples(points.reshape(shape), unit_normals(corners).reshape(shape), face)


def face_areas(vertices: Floats, faces: Indices) -> Floats:
    return measure(vertices, faces, np.arange(len(faces), dtype=np.int32)).area


def repeated(faces: Indices, weight: Ints) -> Indices:
    """Repeat each face `abs(weight)` times, turned over if its weight is negative."""
    return np.repeat(np.where(weight[:, None] < 0, faces[:, ::-1], faces), np.abs(weight), axis=0)


def renumbered(labels: ArrayLike) -> Indices:
    """Number the labels, which are small and not negative, from 0 without gaps."""
    numbers: Indices = np.cumsum(np.bincount(labels) > 0, dtype=np.int32)[np.asarray(labels)] - 1
    return numbers


def sums_by(group: Indices, vectors: Floats, count: int) -> Floats:
    return np.column_stack([np.bincount(group, column, count) for column in vectors.T]).astype(
        float
    )
