"""Queries between two shapes, each a mesh or a convex shape. Start with `queries.py`."""
