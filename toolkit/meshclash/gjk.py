"""Queries on convex shapes, which are known only by their support functions."""

from meshclash.convex.queries import distance, intersects, raycast, shapecast, shapecast_simple
from meshclash.convex.results import Cast, Intersection, Separation, SimpleCast

__all__ = [
    "Cast",
    "Intersection",
    "Separation",
    "SimpleCast",
    "distance",
    "intersects",
    "raycast",
    "shapecast",
    "shapecast_simple",
]
