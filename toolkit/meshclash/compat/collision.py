"""A drop-in for `trimesh.collision`."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike
from trimesh import Scene, Trimesh

from meshclash.broadphase.pairs import overlapping_pairs
from meshclash.compat.data import ContactData, DistanceData, Names
from meshclash.compat.objects import (
    CollisionObject,
    Geometry,
    collide,
    contacts_of,
    distance_within,
    make_object,
)
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_pose
from meshclash.kernel.arrays import Floats
from meshclash.mesh.conversion import require_trimesh
from meshclash.mesh.mesh import Mesh

_EXTERNAL = "__external"  # the name, in the data, of a mesh that is not in the manager

_Pair = tuple[CollisionObject, CollisionObject]


class _Group(NamedTuple):
    """A manager's objects and their (n, 2, 3) bounding boxes."""

    objects: list[CollisionObject]
    bounds: Floats

    def box_distances(self, other: CollisionObject) -> Floats:
        """Return the distance from each object's box to the box of `other`."""
        low, high = other.bounds
        apart = np.maximum(np.maximum(self.bounds[:, 0] - high, low - self.bounds[:, 1]), 0)
        distances: Floats = np.linalg.norm(apart, axis=1)
        return distances


class CollisionManager:
    """Named meshes under transforms, with the methods and results of trimesh's own class.

    As in trimesh, a convex mesh is a solid and any other is only its surface. With `solid=True`
    every mesh is a solid, so that a part inside another collides with it.
    """

    def __init__(self, *, solid: bool = False) -> None:
        self._solid = solid
        self._objects: dict[Hashable, CollisionObject] = {}
        self._group: _Group | None = None
        self._geometries: WeakValueDictionary[int, Geometry] = WeakValueDictionary()
        # This reference keeps the latest mesh's BVH alive, in case it is queried again.
        self._last: Geometry | None = None

    def add_object(
        self, name: Hashable, mesh: Trimesh, transform: ArrayLike | None = None
    ) -> CollisionObject:
        """Add a Trimesh as it is now, replacing any object of that name."""
        return self._put(self._make(name, mesh, transform))

    def remove_object(self, name: Hashable) -> None:
        del self._objects[self._named(name).name]
        self._group = None

    def set_transform(self, name: Hashable, transform: ArrayLike) -> None:
        """Replace an object's 4x4 transform."""
        self._put(make_object(name, self._named(name).geometry, as_pose(transform, "transform")))

    def in_collision_single(
        self,
        mesh: Trimesh,
        transform: ArrayLike | None = None,
        return_names: bool = False,
        return_data: bool = False,
    ) -> Any:
        """Test whether a mesh hits any object. The flags append the names and the `ContactData`."""
        pairs = _candidate_pairs(self._all(), [self._make(_EXTERNAL, mesh, transform)])
        names, data = _collisions(pairs, return_names, return_data)
        return _answer(bool(names), {name for name, _ in names}, data, return_names, return_data)

    def in_collision_internal(self, return_names: bool = False, return_data: bool = False) -> Any:
        """Test whether any two objects collide. The names are a set of sorted pairs."""
        objects, bounds = self._all()
        pairs = ((objects[i], objects[j]) for i, j in overlapping_pairs(bounds).tolist())
        names, data = _collisions(pairs, return_names, return_data)
        in_order = set(map(_sorted, names)) if return_names else None
        return _answer(bool(names), in_order, data, return_names, return_data)

    def in_collision_other(
        self, other_manager: CollisionManager, return_names: bool = False, return_data: bool = False
    ) -> Any:
        """Test whether any object hits one of another manager. Each pair names this one's first."""
        pairs = _candidate_pairs(self._all(), _require_manager(other_manager)._all().objects)
        names, data = _collisions(pairs, return_names, return_data)
        return _answer(bool(names), set(names), data, return_names, return_data)

    def min_distance_single(
        self,
        mesh: Trimesh,
        transform: ArrayLike | None = None,
        return_name: bool = False,
        return_data: bool = False,
    ) -> Any:
        """Find the distance to the nearest object. The flags append its name and `DistanceData`."""
        names, data = _nearest(self._all(), [self._make(_EXTERNAL, mesh, transform)])
        return _answer(data.distance, names[0], data, return_name, return_data)

    def min_distance_internal(
        self, name: Hashable = None, return_names: bool = False, return_data: bool = False
    ) -> Any:
        """Find the least distance between any two objects, or from the named one to any other."""
        others = self._all().objects if name is None else [self._named(name)]
        names, data = _nearest(self._all(), others, internal=True)
        in_order = _sorted(names) if return_names else None
        return _answer(data.distance, in_order, data, return_names, return_data)

    def min_distance_other(
        self, other_manager: CollisionManager, return_names: bool = False, return_data: bool = False
    ) -> Any:
        """Find the least distance between an object of this manager and one of the other."""
        names, data = _nearest(self._all(), _require_manager(other_manager)._all().objects)
        return _answer(data.distance, names, data, return_names, return_data)

    def _make(self, name: Hashable, mesh: Trimesh, transform: ArrayLike | None) -> CollisionObject:
        content = hash(require_trimesh(mesh, "mesh"))  # trimesh hashes the vertices and faces
        if (geometry := self._geometries.get(content)) is None:
            own = Mesh(mesh.vertices, mesh.faces)
            own._require_finite()
            convex = bool(mesh.is_convex)
            geometry = self._geometries[content] = Geometry(own, convex, convex or self._solid)
        self._last = geometry
        return make_object(name, geometry, as_pose(transform, "transform"))

    def _put(self, item: CollisionObject) -> CollisionObject:
        self._objects[item.name], self._group = item, None
        return item

    def _named(self, name: Hashable) -> CollisionObject:
        if name not in self._objects:
            raise ArgumentError(f"the collision manager has no object named {name!r}")
        return self._objects[name]

    def _all(self) -> _Group:
        if self._group is None:
            objects = list(self._objects.values())
            self._group = _Group(objects, np.reshape([item.bounds for item in objects], (-1, 2, 3)))
        return self._group


def scene_to_collision(scene: Scene) -> tuple[CollisionManager, dict[Hashable, CollisionObject]]:
    """Return a manager with an object for each node of a scene, and those objects by name."""
    manager = CollisionManager()
    for node in scene.graph.nodes_geometry:
        transform, geometry = scene.graph[node]
        manager.add_object(node, scene.geometry[geometry], transform)
    return manager, dict(manager._objects)


def _candidate_pairs(group: _Group, others: list[CollisionObject]) -> Iterator[_Pair]:
    """Yield the pairs whose bounding boxes overlap (the broad phase)."""
    for other in others:
        for index in np.flatnonzero(group.box_distances(other) == 0):
            yield group.objects[index], other


def _collisions(
    pairs: Iterable[_Pair], every: bool, data: bool
) -> tuple[list[Names], list[ContactData]]:
    """Return the names of the pairs that collide and, if `data` is set, their contacts.

    The search stops at the first collision unless `every` or `data` is set.
    """
    names, contacts = [], []
    for a, b in pairs:
        if collide(a, b):
            names.append((a.name, b.name))
            if data:
                contacts += contacts_of(a, b)
            elif not every:
                break
    return names, contacts


def _nearest(
    group: _Group, others: list[CollisionObject], internal: bool = False
) -> tuple[Names, DistanceData]:
    """Find the closest pair. Try the nearest boxes first, and skip any beyond the best so far."""
    names: Names = (None, None)
    best = DistanceData(names, (-1, -1), [np.full(3, np.nan)] * 2, sys.float_info.max)
    index_of = {id(item): index for index, item in enumerate(group.objects) if internal}
    tried = np.zeros(len(group.objects), np.bool_)  # within one manager, a pair comes up twice
    for other in others:
        if internal:
            tried[index_of[id(other)]] = True
        distances = np.where(tried, np.inf, group.box_distances(other))
        near = np.flatnonzero(distances <= max(best.distance, 0.0))
        for index in near[np.argsort(distances[near], kind="stable")]:
            if distances[index] > (bound := max(best.distance, 0.0)):
                break
            found = distance_within(group.objects[index], other, bound)
            if found.distance < best.distance:
                names, best = (group.objects[index].name, other.name), found
    return names, best


def _sorted(names: tuple[Any, Any]) -> Names:
    return names if None in names else (min(names), max(names))


def _answer(value: Any, names: Any, data: Any, return_names: bool, return_data: bool) -> Any:
    """Build trimesh's return value: `value` alone, or a tuple with the requested extras."""
    extras = [names] * bool(return_names) + [data] * bool(return_data)
    return (value, *extras) if extras else value


def _require_manager(other: object) -> CollisionManager:
    if not isinstance(other, CollisionManager):
        kind = f"{type(other).__module__}.{type(other).__name__}"
        raise ArgumentError(f"other_manager must be meshclash's CollisionManager, not {kind}")
    return other
