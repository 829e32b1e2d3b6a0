"""Drop-ins for trimesh's ray and collision classes. They need neither embreex nor python-fcl."""

from meshclash.compat.collision import CollisionManager, scene_to_collision
from meshclash.compat.data import ContactData, DistanceData
from meshclash.compat.ray import RayMeshIntersector

__all__ = [
    "CollisionManager",
    "ContactData",
    "DistanceData",
    "RayMeshIntersector",
    "scene_to_collision",
]
