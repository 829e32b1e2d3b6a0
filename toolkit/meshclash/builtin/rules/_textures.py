"""Select the faces whose UVs matter."""

import numpy as np
from numpy.typing import NDArray

import meshclash as mc


def textured_faces(mesh: "mc.Mesh", faces: NDArray[np.int32]) -> NDArray[np.int32]:
    """Drop the faces of untextured materials, provided that some material has a texture."""
    if len(faces) and len(mesh.materials) > 1:
        has_image = [material.textured for material in mesh.materials]
        if any(has_image):
            return faces[np.isin(mesh.face_material[faces], np.flatnonzero(has_image))]
    return faces
