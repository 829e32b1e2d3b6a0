"""What the drop-ins take of a Trimesh."""

from typing import Any

import trimesh

from meshclash.errors import ArgumentError


def require_trimesh(mesh: Any, name: str) -> Any:
    if not isinstance(mesh, trimesh.Trimesh):
        raise ArgumentError(f"{name} must be a trimesh.Trimesh, not {type(mesh).__name__}")
    return mesh
