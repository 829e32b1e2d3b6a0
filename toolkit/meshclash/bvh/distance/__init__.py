"""The distance between two BVHs, and the bounds that a shape cast prunes by."""
