"""What helps a reader to build its scene. `files` defines these names.

They are apart from the protocol in `reader.py`, because importing them loads Numba.
"""

from meshclash.files.building.animation import Animation
from meshclash.files.building.materials import MaterialLoader
from meshclash.files.building.node import Node
from meshclash.files.building.nodes import build_scene
from meshclash.files.building.patches import Patch
from meshclash.files.building.polygons import Triangulation, triangulate

__all__ = [
    "Animation",
    "MaterialLoader",
    "Node",
    "Patch",
    "Triangulation",
    "build_scene",
    "triangulate",
]
