"""Drop-ins for trimesh's ray and collision classes."""
