"""The panels around the 3D view.

Each has a `widget`, and a list `live` of the pieces that are rebuilt when the editor changes.
"""
