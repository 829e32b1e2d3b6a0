"""Select the faces whose UVs matter."""

import numpy as np

from meshclash.builtin._arrays import Ints
from meshclash.plugins import RuleContext


def textured_faces(context: RuleContext, faces: Ints) -> Ints:
    """Drop the surface's faces of untextured materials, if some material has a texture."""
    mesh = context.mesh
    if len(faces) and len(mesh.materials) > 1:
        has_image = [material.textured for material in mesh.materials]
        if any(has_image):
            materials = mesh.face_material[context.surface.face_index[faces]]
            return faces[np.isin(materials, np.flatnonzero(has_image))]
    return faces
