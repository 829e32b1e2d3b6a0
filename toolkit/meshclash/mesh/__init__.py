"""The triangle mesh, its welding and topology, and the results of its queries."""
