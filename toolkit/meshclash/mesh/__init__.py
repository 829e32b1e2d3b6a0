"""The triangle mesh, its welding and topology, and queries between two shapes."""
