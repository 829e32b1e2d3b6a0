"""The search for pairs of intersecting triangles, between two BVHs or within one.

`queries.py` is the entry. The search has three phases, and each passes on only what it cannot rule
out:

1. `traversal.py` descends two trees together and finds the pairs of leaves whose boxes overlap.
2. The float32 separating axis tests (SAT) of `bvh/sat_filters.py` discard most triangle pairs.
3. The narrow phase classifies the remaining candidates exactly, on the float64 vertices.

`mesh_mesh.py` runs these for two posed meshes, with `narrow_phase.py`. `self_intersection.py` runs
them for one mesh, where neighbours touch and need their own tests (`flat_leaves.py` and
`neighbours.py`), and it culls large vertex fans with `vertex_fans.py`. Both write their results
through `pair_list.py`.
"""
