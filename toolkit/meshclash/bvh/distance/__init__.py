"""The distance between two posed BVHs, and the bounds that a shape cast prunes by.

`queries.py` is the entry, and `mesh_mesh.py` is the search. `traversal.py` and `pair_space.py`
also serve the shape cast in `mesh/pair/shape_cast.py`, whose filter is `swept_sat.py`.
"""
