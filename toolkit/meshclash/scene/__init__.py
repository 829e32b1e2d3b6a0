"""Scenes of posed parts, and the queries on a whole scene: picking and clashes."""
