"""Exact predicates; closest points and intersections of primitives."""
