"""What a scene may hold besides its triangles, so that a writer can say what it leaves out."""

from enum import Flag, auto
from pathlib import PurePath

import numpy as np

from meshclash.mesh.mesh import Mesh
from meshclash.scene.scene import Scene


class Feature(Flag):
    NONE = 0
    NAMES = auto()
    HIERARCHY = auto()
    POSES = auto()
    INSTANCES = auto()
    HIDDEN = auto()
    METADATA = auto()
    UNIT = auto()
    UP = auto()
    UVS = auto()
    NORMALS = auto()
    COLORS = auto()
    MATERIALS = auto()
    MATERIAL_NAMES = auto()
    TEXTURES = auto()
    DIGITS = auto()


# What is lost when all parts are written in world coordinates, in a file that states no frame.
STRUCTURE = (
    Feature.HIERARCHY
    | Feature.POSES
    | Feature.INSTANCES
    | Feature.HIDDEN
    | Feature.METADATA
    | Feature.UNIT
    | Feature.UP
)


def describe_lost(scene: Scene, lost: Feature) -> list[str]:
    """Name those of the `lost` features that the scene has."""
    meshes = {part.mesh for part in scene}
    materials = [material for mesh in meshes for material in mesh.materials]
    default_name = PurePath(scene._info.path or "").stem
    found = {
        Feature.NAMES: any(part.name != default_name for part in scene) and "part names",
        Feature.HIERARCHY: any(len(part.path) > 1 for part in scene) and "the hierarchy",
        Feature.POSES: any((part.pose != np.eye(4)).any() for part in scene)
        and "transforms (they were applied)",
        Feature.INSTANCES: len(meshes) < len(scene) and "instancing (each part is a copy)",
        Feature.HIDDEN: not all(part.visible for part in scene) and "which parts are hidden",
        Feature.METADATA: any(part.metadata for part in scene) and "the parts' metadata",
        Feature.UNIT: scene.units and f"the unit (coordinates are in {scene.units})",
        Feature.UP: scene.up and f"the up axis ({scene.up.upper()})",
        Feature.UVS: any(mesh.uv is not None for mesh in meshes) and "UVs",
        Feature.NORMALS: any(mesh.normals is not None for mesh in meshes) and "normals",
        Feature.COLORS: any(mesh.colors is not None for mesh in meshes) and "vertex colours",
        Feature.MATERIALS: bool(materials) and "materials",
        Feature.MATERIAL_NAMES: any(each.name for each in materials) and "material names",
        Feature.TEXTURES: any(each.textured for each in materials) and "textures",
        Feature.DIGITS: not all(map(is_float32, meshes)) and "digits past those of float32",
    }
    return [text for feature, text in found.items() if text and feature in lost]


def is_float32(mesh: Mesh) -> bool:
    with np.errstate(over="ignore"):
        return np.array_equal(mesh.vertices.astype(np.float32), mesh.vertices, equal_nan=True)
