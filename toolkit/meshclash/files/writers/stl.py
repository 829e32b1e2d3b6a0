"""Writing a scene as STL: binary for one part, and text for several, which keeps them apart."""

from pathlib import PurePath

import numpy as np

from meshclash.files.writers.features import STRUCTURE, Feature, is_float32
from meshclash.files.writers.output import Output, in_world, lines, printable
from meshclash.mesh.mesh import Mesh
from meshclash.scene.scene import Scene

_HEADER = b"Written by meshclash".ljust(80)
_FACET = np.dtype([("normal", "<f4", 3), ("vertices", "<f4", (3, 3)), ("attributes", "<u2")])
_TEXT_FACET = (
    "facet normal %g %g %g\nouter loop\n" + "vertex %r %r %r\n" * 3 + "endloop\nendfacet\n"
)
_LOST = (
    STRUCTURE
    | Feature.UVS
    | Feature.NORMALS
    | Feature.COLORS
    | Feature.MATERIALS
    | Feature.TEXTURES
)
# Text is written, too, if float32 would move a vertex by more than this share of the diagonal.
_MAX_ROUNDING = 1e-6


def write_stl(scene: Scene, name: PurePath) -> Output:
    meshes = {part.name: in_world(part) for part in scene}
    if len(meshes) == 1 and _fits_float32(*meshes.values()):
        return Output(_binary(*meshes.values()), {}, _LOST | Feature.NAMES | Feature.DIGITS)
    return Output("".join(map(_solid, meshes, meshes.values())).encode(), {}, _LOST)


def _fits_float32(mesh: Mesh) -> bool:
    rounding = np.abs(mesh.bounds).max() * np.finfo(np.float32).eps / 2
    diagonal = np.linalg.norm(np.ptp(mesh.bounds, axis=0))
    return is_float32(mesh) or bool(rounding <= _MAX_ROUNDING * diagonal)


def _binary(mesh: Mesh) -> bytes:
    facets = np.zeros(len(mesh.faces), _FACET)
    facets["normal"], facets["vertices"] = mesh.face_normals, mesh.vertices[mesh.faces]
    return _HEADER + len(facets).to_bytes(4, "little") + facets.tobytes()


def _solid(name: str, mesh: Mesh) -> str:
    rows = np.hstack([mesh.face_normals, mesh.vertices[mesh.faces].reshape(-1, 9)])
    return f"solid {printable(name)}\n{lines(_TEXT_FACET, rows)}endsolid {printable(name)}\n"
