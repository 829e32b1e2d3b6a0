"""Convex shapes, and their distance (GJK), penetration depth (EPA) and time of impact."""
