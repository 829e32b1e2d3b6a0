"""The overlay `back-faces`."""

from collections.abc import Iterator

import numpy as np

from meshclash.editor import Colors, Drawing, Overlay, OverlayContext, Triangles, transformed


class BackFaces(Overlay):
    name = "back-faces"
    help = "Faces seen from behind, in red. A correctly wound solid shows none."
    follows_camera = True

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        for part in context.subjects:
            mesh, eye = part.mesh, transformed(np.linalg.inv(part.pose), context.camera.eye)
            from_eye = mesh.vertices[mesh.faces[:, 0]] - eye
            behind = (mesh.face_normals * from_eye).sum(axis=1) > 0
            yield Triangles(mesh.vertices[mesh.faces[behind]], Colors.RED, pose=part.pose)
