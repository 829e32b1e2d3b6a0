"""Exact collision, picking and validation of 3D meshes.

Importing this package is quick: each name loads its module, and so Numba or trimesh, on first use.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from meshclash.errors import ArgumentError, LoadError, MeshclashError, NotFoundError
from meshclash.exports import on_first_use as _on_first_use

if _TYPE_CHECKING:
    from meshclash import geometry, gjk
    from meshclash.broadphase.pairs import overlapping_pairs
    from meshclash.broadphase.tree import AABBTree
    from meshclash.convex.custom import SupportShape
    from meshclash.convex.shapes import Box, Capsule, Cone, Convex, Cylinder, Hull, Sphere
    from meshclash.files.camera_view import CameraView
    from meshclash.files.export import export_glb
    from meshclash.files.limits import Limits
    from meshclash.files.scene_file import save
    from meshclash.geometry.exact import triangles_intersect
    from meshclash.kernel.threads import set_threads
    from meshclash.mesh.material import Material
    from meshclash.mesh.mesh import Mesh
    from meshclash.mesh.pair.queries import contacts, distance, intersects, sweep
    from meshclash.plugins.loading import load
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene
    from meshclash.validation.checking import check

__version__ = "1.0.0"

_MODULES = ("compat", "editor", "geometry", "gjk", "plugins")
_HOMES = {
    **{name: name for name in _MODULES},
    "AABBTree": "broadphase.tree",
    "Box": "convex.shapes",
    "CameraView": "files.camera_view",
    "Capsule": "convex.shapes",
    "Clash": "scene.clash.result",
    "Cone": "convex.shapes",
    "Convex": "convex.shapes",
    "Cylinder": "convex.shapes",
    "Hull": "convex.shapes",
    "Limits": "files.limits",
    "Material": "mesh.material",
    "Mesh": "mesh.mesh",
    "Part": "scene.part",
    "Scene": "scene.scene",
    "Sphere": "convex.shapes",
    "SupportShape": "convex.custom",
    "check": "validation.checking",
    "contacts": "mesh.pair.queries",
    "distance": "mesh.pair.queries",
    "export_glb": "files.export",
    "intersects": "mesh.pair.queries",
    "load": "plugins.loading",
    "overlapping_pairs": "broadphase.pairs",
    "save": "files.scene_file",
    "set_threads": "kernel.threads",
    "sweep": "mesh.pair.queries",
    "triangles_intersect": "geometry.exact",
}

__all__ = [
    "AABBTree",
    "ArgumentError",
    "Box",
    "CameraView",
    "Capsule",
    "Clash",
    "Cone",
    "Convex",
    "Cylinder",
    "Hull",
    "Limits",
    "LoadError",
    "Material",
    "Mesh",
    "MeshclashError",
    "NotFoundError",
    "Part",
    "Scene",
    "Sphere",
    "SupportShape",
    "check",
    "contacts",
    "distance",
    "export_glb",
    "geometry",
    "gjk",
    "intersects",
    "load",
    "overlapping_pairs",
    "save",
    "set_threads",
    "sweep",
    "triangles_intersect",
]

if not _TYPE_CHECKING:  # a type checker should flag a misspelt name
    __getattr__ = _on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted({*__all__, *_MODULES})
