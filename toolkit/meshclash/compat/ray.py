"""Ray queries for a Trimesh: `mesh.ray = RayMeshIntersector(mesh)`."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from trimesh import Trimesh

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_stack
from meshclash.kernel.arrays import Bools, Floats, Ints
from meshclash.mesh.conversion import require_trimesh
from meshclash.mesh.hits import RayHits
from meshclash.mesh.mesh import Mesh


class RayMeshIntersector:
    """A drop-in for `trimesh.ray.ray_pyembree.RayMeshIntersector`. It follows edits of the mesh.

    `scale_to_box` is accepted and ignored, since exact tests give the same result at any scale.
    """

    def __init__(self, geometry: Trimesh, scale_to_box: bool = True) -> None:
        self.mesh = require_trimesh(geometry, "geometry")
        self._copy: tuple[int, Mesh] | None = None

    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int | None = None,
        return_locations: bool = False,
    ) -> tuple[NDArray[Any], ...]:
        """Return `index_tri, index_ray`, and `locations` if asked for.

        The hits are sorted by ray, then by distance. Each ray keeps at most `max_hits` of them.
        """
        if max_hits is not None and not (isinstance(max_hits, Integral) and max_hits >= 0):
            raise ArgumentError(f"max_hits must be a whole number, 0 or more, not {max_hits!r}")
        rays = _as_rays(ray_origins, ray_directions)
        hits: RayHits
        if multiple_hits:
            hits = every = self._current().raycast_all(*rays)
            index_ray: NDArray[np.signedinteger] = every.ray
            rank = np.arange(len(every)) - np.searchsorted(index_ray, index_ray)
            kept = np.flatnonzero(rank < (len(every) if max_hits is None else max_hits))
            index_ray = index_ray[kept].astype(np.int64)
        else:
            hits = self._current().raycast(*rays)
            index_ray = kept = np.flatnonzero(hits.hit)
        indices = hits.face[kept].astype(np.int64), index_ray
        return (*indices, hits.point[kept]) if return_locations else indices

    def intersects_location(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, multiple_hits: bool = True
    ) -> tuple[Floats, Ints, Ints]:
        """Return `locations, index_ray, index_tri`. A shared edge or vertex is hit only once."""
        index_tri, index_ray, locations = self.intersects_id(
            ray_origins, ray_directions, multiple_hits, return_locations=True
        )
        return locations, index_ray, index_tri

    def intersects_first(self, ray_origins: ArrayLike, ray_directions: ArrayLike) -> Ints:
        """Return the first face that each ray hits, or -1."""
        hits = self._current().raycast(*_as_rays(ray_origins, ray_directions))
        return np.array(hits.face, np.int64)

    def intersects_any(self, ray_origins: ArrayLike, ray_directions: ArrayLike) -> Bools:
        """Test whether each ray hits."""
        return np.array(self._current().occluded(*_as_rays(ray_origins, ray_directions)))

    def contains_points(self, points: ArrayLike) -> Bools:
        """Test whether each point is inside or on the surface, as `Mesh.contains` does."""
        return np.array(self._current().contains(_as_rows(points, "points")))

    def __getstate__(self) -> dict[str, Any]:
        return {"mesh": self.mesh, "_copy": None}

    def _current(self) -> Mesh:
        """Return a copy of the Trimesh, which is made again whenever the Trimesh has changed."""
        content = hash(self.mesh)  # trimesh hashes the vertices and faces
        if self._copy is None or self._copy[0] != content:
            self._copy = content, Mesh(self.mesh.vertices, self.mesh.faces)
        return self._copy[1]


def _as_rays(origins: ArrayLike, directions: ArrayLike) -> tuple[Floats, Floats]:
    return _as_rows(origins, "ray_origins"), _as_rows(directions, "ray_directions")


def _as_rows(value: ArrayLike, name: str) -> Floats:
    return as_stack(value, name, (3,)).reshape(-1, 3)
