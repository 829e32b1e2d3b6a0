"""The camera, what is drawn through it, and what lies under a pixel."""
