"""The bounding volume hierarchy (BVH) over a mesh's triangles, and the queries that traverse it.

`layout.py` describes the data, and `build/` makes it. `ray/`, `point/`, `collide/` and `distance/`
each answer one kind of query. `margins/` derives the error bounds of their float32 filters.
"""
