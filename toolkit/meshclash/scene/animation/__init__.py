"""Clips of animation: posing a scene's parts by them, and finding when the parts clash."""
