"""Posing the scene: by its joints, and by its clips."""
