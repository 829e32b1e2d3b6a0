"""Exact collision, picking and validation of 3D meshes.

Importing this package is quick: each name loads its module, and so Numba or trimesh, on first use.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from meshclash.errors import ArgumentError, LoadError, MeshclashError, NotFoundError

if _TYPE_CHECKING:
    from meshclash import geometry
    from meshclash.broadphase.pairs import overlapping_pairs
    from meshclash.broadphase.tree import AABBTree
    from meshclash.files.limits import Limits
    from meshclash.kernel.threads import set_threads
    from meshclash.mesh.material import Material
    from meshclash.mesh.mesh import Mesh
    from meshclash.plugins.loading import load
    from meshclash.scene.part import Part
    from meshclash.scene.scene import Scene

__version__ = "1.0.0"

_MODULES = ("compat", "editor", "geometry", "gjk", "plugins")
_HOMES = {
    "AABBTree": "broadphase.tree",
    "Limits": "files.limits",
    "Material": "mesh.material",
    "Mesh": "mesh.mesh",
    "Part": "scene.part",
    "Scene": "scene.scene",
    "load": "plugins.loading",
    "overlapping_pairs": "broadphase.pairs",
    "set_threads": "kernel.threads",
}

__all__ = [
    "AABBTree",
    "ArgumentError",
    "Limits",
    "LoadError",
    "Material",
    "Mesh",
    "MeshclashError",
    "NotFoundError",
    "Part",
    "Scene",
    "geometry",
    "load",
    "overlapping_pairs",
    "set_threads",
]

if not _TYPE_CHECKING:  # a type checker should flag a misspelt name

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return _import_module(f"meshclash.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'meshclash' has no attribute {name!r}")
        globals()[name] = getattr(_import_module(f"meshclash.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*__all__, *_MODULES})
