"""Parts in a scene: picking and clashes."""
