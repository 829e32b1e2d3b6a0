"""Joints, and the checks of meshes that they move. This layer knows rows of arrays, not scenes."""
