"""Ray casts against a BVH. Start with `queries.py`."""
