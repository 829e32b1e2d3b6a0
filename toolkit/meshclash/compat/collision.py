"""A drop-in for `trimesh.collision`."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakValueDictionary, ref

from numpy.typing import ArrayLike
from trimesh import Scene, Trimesh

from meshclash.compat.data import ContactData, Names
from meshclash.compat.group import Group, Pair
from meshclash.compat.objects import CollisionObject, Geometry, contacts_of
from meshclash.errors import ArgumentError
from meshclash.mesh.conversion import require_trimesh
from meshclash.mesh.mesh import Mesh

_EXTERNAL = "__external"  # the name, in the data, of a mesh that is not in the manager


class CollisionManager:
    """Named meshes under transforms, with the methods and results of trimesh's own class.

    As in trimesh, a convex mesh is a solid and any other is only its surface. With `solid=True`
    every mesh is a solid, so that a part inside another collides with it.
    """

    def __init__(self, *, solid: bool = False) -> None:
        self._solid = solid
        self._group = Group()
        self._geometries: WeakValueDictionary[int, Geometry] = WeakValueDictionary()
        # A mesh that was queried will likely be queried again. These references keep its BVH alive
        # while the Trimesh with that id lives, and that of the latest mesh in any case.
        self._queried: dict[int, tuple[ref[Trimesh], Geometry]] = {}
        self._latest: Geometry | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {"_solid": self._solid, "_group": self._group}

    def __setstate__(self, state: dict[str, Any]) -> None:
        CollisionManager.__init__(self)
        vars(self).update(state)

    def add_object(
        self, name: Hashable, mesh: Trimesh, transform: ArrayLike | None = None
    ) -> CollisionObject:
        """Add a Trimesh as it is now, replacing any object of that name."""
        return self._group.add(name, self._geometry_of(mesh), transform)

    def remove_object(self, name: Hashable) -> None:
        self._group.remove(name)

    def set_transform(self, name: Hashable, transform: ArrayLike) -> None:
        """Replace an object's 4x4 transform."""
        self._group.move(name, transform)

    def in_collision_single(
        self,
        mesh: Trimesh,
        transform: ArrayLike | None = None,
        return_names: bool = False,
        return_data: bool = False,
    ) -> Any:
        """Test whether a mesh hits any object. The flags append the names and the `ContactData`."""
        pairs = self._group.collisions(self._alone(mesh, transform), return_names or return_data)
        names = {a.name for a, _ in pairs} if return_names else None
        data = _contacts(pairs, _by_second) if return_data else None
        return _answer(bool(pairs), names, data, return_names, return_data)

    def in_collision_internal(self, return_names: bool = False, return_data: bool = False) -> Any:
        """Test whether any two objects collide. The names are a set of sorted pairs."""
        pairs = self._group.collisions(None, return_names or return_data)
        names = {_sorted((a.name, b.name)) for a, b in pairs} if return_names else None
        data = _contacts(pairs, _by_first) if return_data else None
        return _answer(bool(pairs), names, data, return_names, return_data)

    def in_collision_other(
        self, other_manager: CollisionManager, return_names: bool = False, return_data: bool = False
    ) -> Any:
        """Test whether any object hits one of another manager. Each pair names this one's first."""
        pairs = self._group.collisions(_group_of(other_manager), return_names or return_data)
        names = {(a.name, b.name) for a, b in pairs} if return_names else None
        data = _contacts(pairs, _by_second) if return_data else None
        return _answer(bool(pairs), names, data, return_names, return_data)

    def min_distance_single(
        self,
        mesh: Trimesh,
        transform: ArrayLike | None = None,
        return_name: bool = False,
        return_data: bool = False,
    ) -> Any:
        """Find the distance to the nearest object. The flags append its name and `DistanceData`."""
        names, data = self._group.nearest(self._alone(mesh, transform))
        return _answer(data.distance, names[0], data, return_name, return_data)

    def min_distance_internal(
        self, name: Hashable = None, return_names: bool = False, return_data: bool = False
    ) -> Any:
        """Find the least distance between any two objects, or from the named one to any other."""
        names, data = self._group.nearest(None, name)
        in_order = _sorted(names) if return_names else None
        return _answer(data.distance, in_order, data, return_names, return_data)

    def min_distance_other(
        self, other_manager: CollisionManager, return_names: bool = False, return_data: bool = False
    ) -> Any:
        """Find the least distance between an object of this manager and one of the other."""
        names, data = self._group.nearest(_group_of(other_manager))
        return _answer(data.distance, names, data, return_names, return_data)

    def _geometry_of(self, mesh: Trimesh) -> Geometry:
        content = hash(require_trimesh(mesh, "mesh"))  # trimesh hashes the vertices and faces
        if (geometry := self._geometries.get(content)) is None:
            own = Mesh(mesh.vertices, mesh.faces)
            own._require_finite()
            convex = bool(mesh.is_convex)
            geometry = self._geometries[content] = Geometry(own, convex, convex or self._solid)
        self._latest = geometry
        return geometry

    def _alone(self, mesh: Trimesh, transform: ArrayLike | None) -> Group:
        """Return a group that has only this mesh."""
        group, geometry, queried, key = Group(), self._geometry_of(mesh), self._queried, id(mesh)
        queried[key] = ref(mesh, lambda _: queried.pop(key, None)), geometry
        group.add(_EXTERNAL, geometry, transform)
        return group


def scene_to_collision(scene: Scene) -> tuple[CollisionManager, dict[Hashable, CollisionObject]]:
    """Return a manager with an object for each node of a scene, and those objects by name."""
    manager = CollisionManager()
    for node in scene.graph.nodes_geometry:
        transform, geometry = scene.graph[node]
        manager.add_object(node, scene.geometry[geometry], transform)
    return manager, dict(manager._group.objects)


def _contacts(pairs: list[Pair], order: Callable[[Pair], tuple[int, int]]) -> list[ContactData]:
    return [contact for a, b in sorted(pairs, key=order) for contact in contacts_of(a, b)]


def _by_first(pair: Pair) -> tuple[int, int]:
    return pair[0].rank, pair[1].rank


def _by_second(pair: Pair) -> tuple[int, int]:
    return pair[1].rank, pair[0].rank


def _sorted(names: tuple[Any, Any]) -> Names:
    return names if None in names else (min(names), max(names))


def _answer(value: Any, names: Any, data: Any, return_names: bool, return_data: bool) -> Any:
    """Build trimesh's return value: `value` alone, or a tuple with the requested extras."""
    if return_names:
        return (value, names, data) if return_data else (value, names)
    return (value, data) if return_data else value


def _group_of(other: object) -> Group:
    if not isinstance(other, CollisionManager):
        kind = f"{type(other).__module__}.{type(other).__name__}"
        raise ArgumentError(f"other_manager must be meshclash's CollisionManager, not {kind}")
    return other._group
