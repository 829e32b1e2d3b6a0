"""Closest points, winding numbers and inside tests on a BVH. Start with `queries.py`."""
