"""The panels around the 3D view. Each has a `widget`, and `live` pieces that follow the editor."""
