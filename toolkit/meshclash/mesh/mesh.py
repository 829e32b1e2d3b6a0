"""The triangle mesh."""

from __future__ import annotations

import inspect
import math
import operator
import sys
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.build.bounds import Extent, measure
from meshclash.bvh.collide.queries import pairs_within
from meshclash.bvh.point.queries import closest_points, contains_points, winding_numbers
from meshclash.bvh.ray.exact_hits import FIRST, FIRST_FRONT
from meshclash.bvh.ray.queries import any_hits, as_rays, every_hit, first_hits
from meshclash.bvh.tree import BVH
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import MAX_MAGNITUDE, as_length
from meshclash.kernel.arrays import Bools, Floats, Indices, Ints, read_only
from meshclash.kernel.lazy import lazy
from meshclash.kernel.results import BoolOrArray, FloatOrArray, Frozen, in_kind
from meshclash.kernel.threads import run_each
from meshclash.mesh import arrays
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.faces import degenerate_faces, unit_normals
from meshclash.mesh.hits import AllRayHits, RayHits
from meshclash.mesh.interior import Interior
from meshclash.mesh.material import Material
from meshclash.mesh.points import ClosestPoints, as_limit, as_points
from meshclash.mesh.topology import Topology, welded_topology
from meshclash.mesh.welding import weld_exactly

if TYPE_CHECKING:
    from trimesh import Trimesh

    from meshclash.convex.shapes import Hull

Value = TypeVar("Value")

_MANY_FACES = 1 << 15  # enough to repay waking a second thread

_APART_FROM_VERTICES = (
    "_faces",
    "faces",
    "uv",
    "colors",
    "materials",
    "face_material",
    "source_face",
)


class Mesh(Frozen):
    """An immutable triangle mesh, exactly as given: nothing is merged, dropped or renumbered.

    `uv`, `normals` and `colors` have a row for each vertex, NaN where it has no such value.
    `face_material` indexes `materials`, with -1 for none. A mesh may hold vertices that are not
    finite, so that they can be reported; a query on it then raises `ArgumentError`.
    """

    vertices: Floats
    faces: Indices
    uv: Floats | None
    normals: Floats | None
    colors: Floats | None
    materials: tuple[Material, ...]
    # Kernels get these writable arrays, since Numba would compile again for a read-only view.
    _vertices: Floats
    _faces: Indices

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        uv: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        materials: Sequence[Material] = (),
        face_material: ArrayLike | None = None,
        source_face: ArrayLike | None = None,
        precision: float | None = None,
    ) -> None:
        points = arrays.as_vertices(vertices)
        triangles = arrays.as_faces(faces, len(points))
        if not (
            isinstance(materials, Sequence) and all(isinstance(m, Material) for m in materials)
        ):
            raise ArgumentError("materials must be a list of Material")
        fields = vars(self)
        fields.update(
            _vertices=points,
            _faces=triangles,
            vertices=read_only(points),
            faces=read_only(triangles),
            uv=arrays.as_attribute(uv, "uv", 2, len(points)),
            normals=arrays.as_attribute(normals, "normals", 3, len(points)),
            colors=arrays.as_colors(colors, len(points)),
            materials=tuple(materials),
        )
        if face_material is not None:
            sizes = len(triangles), len(materials)
            fields["face_material"] = arrays.as_face_materials(face_material, *sizes)
        if source_face is not None:
            fields["source_face"] = arrays.as_source_faces(source_face, len(triangles))
        if precision is not None:
            fields["precision"] = as_length(precision, "precision")

    @classmethod
    def from_trimesh(cls, mesh: Trimesh) -> Mesh:
        """Copy a `trimesh.Trimesh`, with its UVs, colours, material and any stored normals."""
        from meshclash.mesh.conversion import appearance_of

        appearance = appearance_of(mesh)
        return cls(mesh.vertices, mesh.faces, **appearance)

    def to_trimesh(self) -> Trimesh:
        """Convert to an unprocessed `trimesh.Trimesh`. Several materials become face colours."""
        from meshclash.mesh.conversion import as_trimesh

        return as_trimesh(self)

    def with_vertices(
        self,
        vertices: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        precision: float | None = None,
    ) -> Mesh:
        """Return a mesh with the same faces, UVs, colours and materials, and these vertices.

        It answers as a new `Mesh` would, but its BVH is this one's, refitted on first use. Where
        that would make queries slow, it is built anew. The old normals and precision are not kept.
        """
        count, own = len(self.vertices), vars(self)
        points, mesh = arrays.as_vertices(vertices, count), object.__new__(Mesh)
        fields = vars(mesh)
        fields.update({name: own[name] for name in _APART_FROM_VERTICES if name in own})
        fields.update(_vertices=points, vertices=read_only(points))
        fields["normals"] = arrays.as_attribute(normals, "normals", 3, count)
        if precision is not None:
            fields["precision"] = as_length(precision, "precision")
        fields["_refit_from"] = own.get("_refit_from", self)  # so a series is never a chain
        return mesh

    @lazy
    def face_material(self) -> Indices:
        """For each face, its index in `materials`, or -1 for none."""
        return read_only(np.full(len(self.faces), 0 if self.materials else -1, np.int32))

    @lazy
    def source_face(self) -> Indices:
        """For each triangle, the number of the file's face that it is part of, from 0."""
        return read_only(np.arange(len(self.faces), dtype=np.int32))

    @lazy
    def precision(self) -> float:
        """How far rounding may have moved a vertex, in the mesh's own coordinates.

        Unless it was given, it is the rounding of float32 if every coordinate is a float32 number,
        and that of float64 if not. It is the floor of the default tolerances.
        """
        return arrays.storage_precision(self._vertices, self._extent.bounds)

    @property
    def bounds(self) -> Floats:
        """(2, 3): the minimum and maximum of the finite vertices that faces use."""
        return read_only(self._extent.bounds)

    @lazy
    def face_normals(self) -> Floats:
        """Each face's unit normal, or zero if the face has no area."""
        return read_only(unit_normals(self._vertices[self._faces]))

    @lazy
    def degenerate(self) -> Bools:
        """For each face, whether its area is exactly zero."""
        return read_only(degenerate_faces(self._vertices, self._faces))

    @lazy
    def bvh(self) -> BVH:
        """The bounding volume hierarchy of the faces, built on first use."""
        self._require_finite()
        earlier: Mesh | None = vars(self).pop("_refit_from", None)
        if earlier is not None and earlier._extent.first_invalid < 0:
            return earlier.bvh._refitted(self._vertices, self._extent.bounds)
        return BVH(self._vertices, self._faces, self._extent.bounds)

    @lazy
    def convex_hull(self) -> Hull:
        """The convex hull of the vertices that faces use."""
        from meshclash.convex.shapes import Hull

        self._require_finite()
        used = np.zeros(len(self._vertices), np.bool_)
        used[self._faces] = True
        return Hull(self._vertices[used])

    def raycast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        t_max: ArrayLike = math.inf,
        cull_backfaces: bool = False,
    ) -> RayHits:
        """Find each ray's exact first hit from t = 0 to `t_max`. The lowest face wins a tie."""
        shape, rays = as_rays(origins, directions, t_max)
        wanted = FIRST_FRONT if cull_backfaces else FIRST
        count = math.prod(shape)
        rows = first_hits(self.bvh._target_for(count), rays, count, wanted)
        return RayHits(rows, shape, {0: (self, None)})

    def raycast_all(
        self, origins: ArrayLike, directions: ArrayLike, *, t_max: ArrayLike = math.inf
    ) -> AllRayHits:
        """Find every hit of each ray from t = 0 to `t_max`.

        A hit on a shared edge or vertex counts once. Coincident faces each get their own hit.
        """
        shape, rays = as_rays(origins, directions, t_max)
        count = math.prod(shape)
        rows = every_hit(self.bvh._target_for(count), rays, count)
        return AllRayHits(rows, rows.shape, {0: (self, None)})

    def occluded(
        self, origins: ArrayLike, directions: ArrayLike, *, t_max: ArrayLike = math.inf
    ) -> BoolOrArray:
        """Test whether each ray hits anything from t = 0 to `t_max`."""
        shape, rays = as_rays(origins, directions, t_max)
        count = math.prod(shape)
        return in_kind(any_hits(self.bvh._target_for(count), rays, count), shape)

    def closest_point(self, points: ArrayLike, *, max_distance: float = math.inf) -> ClosestPoints:
        """Find the closest surface point within `max_distance`. The lowest face wins a tie."""
        shape, rows = as_points(points)
        return ClosestPoints(closest_points(self.bvh._handle, rows, as_limit(max_distance)), shape)

    def contains(self, points: ArrayLike) -> BoolOrArray:
        """Test whether each point is inside the mesh or on its surface.

        Inside means a winding number above 0.5 in magnitude. The test is exact on a closed mesh.
        """
        shape, rows = as_points(points)
        return in_kind(contains_points(self._interior.handle, rows), shape)

    def winding_number(self, points: ArrayLike) -> FloatOrArray:
        """Compute how often the surface wraps each point: a whole number if the mesh is closed.

        It is the faces' signed solid angle over 4 pi. A point on the surface gets the value of
        one of the surface's two sides.
        """
        shape, rows = as_points(points)
        return in_kind(winding_numbers(self._interior.handle, rows), shape)

    def signed_distance(self, points: ArrayLike) -> FloatOrArray:
        """Compute the distance to the nearest face, negated where `contains` is true.

        Faces that lie inside the solid, as where two shells overlap, count like any other.
        """
        shape, rows = as_points(points)
        distances = closest_points(self.bvh._handle, rows, math.inf)["distance"]
        inside = contains_points(self._interior.handle, rows)
        signed: Floats = np.where(inside, 0.0 - distances, distances)  # 0.0 - 0.0 is not -0.0
        return in_kind(signed, shape)

    def self_intersections(self) -> Ints:
        """Find the sorted (k, 2) pairs of faces that intersect beyond a shared vertex or edge.

        Vertices are shared if their coordinates are equal. Faces of zero area are left out, and a
        face does not pair with its own copy.
        """
        return self.self_contacts().pairs.copy()

    def self_contacts(self, *, limit: int | None = None) -> Contacts:
        """Find at most `limit` self-intersections, with how and where each pair intersects."""
        if limit is not None and not (isinstance(limit, Integral) and limit >= 0):
            raise ArgumentError(f"limit must be a whole number, 0 or more, not {limit!r}")
        max_pairs = sys.maxsize if limit is None else min(int(limit), sys.maxsize)
        # The weld has one thread's work, which fills the time that the build leaves another idle.
        steps: list[Callable[[], Any]] = [lambda: self.bvh, lambda: weld_exactly(self._vertices)]
        is_large = len(self._faces) > _MANY_FACES
        tree, welded = run_each(operator.call, steps) if is_large else map(operator.call, steps)
        found, complete = pairs_within(tree._handle, welded, max_pairs)
        itself = posed(self, np.eye(4)[None])
        return Contacts(found, itself, itself, complete)

    def __repr__(self) -> str:
        return f"<Mesh: {len(self.vertices)} vertices, {len(self.faces)} faces>"

    def __getstate__(self) -> dict[str, Any]:
        """Keep only the constructor's arguments. A BVH holds addresses, and is quick to rebuild."""
        names = inspect.signature(Mesh).parameters
        return {name: vars(self)[name] for name in names if name in vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Mesh.__init__(self, **state)

    @lazy
    def _extent(self) -> Extent:
        return measure(self._vertices, self._faces)

    @lazy
    def _interior(self) -> Interior:
        return Interior(self._vertices, self._faces, self.bvh, self._topology)

    @lazy
    def _topology(self) -> Topology:
        """The faces' connectivity, with vertices of equal coordinates counted as one."""
        return welded_topology(self._vertices, self._faces)

    def _derived(self, function: Callable[[Mesh], Value]) -> Value:
        """Return `function(self)`, computed on first use and kept for as long as the mesh lives.

        This is `lazy` for the layers above: threads that race all get the same value, and it is
        not pickled. The function is the key, so pass a module's function, never a new lambda. A
        value that refers to the mesh would keep both alive until the garbage collector runs.
        """
        values = vars(self).setdefault("_derived_values", {})
        if function not in values:
            values.setdefault(function, function(self))
        return cast(Value, values[function])

    def _require_finite(self) -> None:
        if (index := self._extent.first_invalid) >= 0:
            raise ArgumentError(
                f"vertex {index} of the mesh is {self.vertices[index].tolist()}; "
                f"a query needs finite coordinates, at most {MAX_MAGNITUDE:g} in size"
            )
