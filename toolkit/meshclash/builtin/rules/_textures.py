"""Where UVs matter."""

import numpy as np
from numpy.typing import NDArray

import meshclash as mc


def textured(mesh: "mc.Mesh", faces: NDArray[np.int32]) -> NDArray[np.int32]:
    """`faces` without those of plain materials, if the mesh has a textured one too."""
    if len(faces) and len(mesh.materials) > 1:
        has_image = [material.texture is not None for material in mesh.materials]
        if any(has_image):
            return faces[np.isin(mesh.face_material[faces], np.flatnonzero(has_image))]
    return faces
