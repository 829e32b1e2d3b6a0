"""The section plane, and how it cuts meshes and drawings."""
