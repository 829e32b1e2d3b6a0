"""Convex shapes, GJK, EPA and casts."""
