"""The pairs of triangles that intersect, in one BVH or between two. Start with `queries.py`."""
