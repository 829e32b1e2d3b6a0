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
            mesh = part.mesh
            sight = context.camera.line_of_sight(
                transformed(part.pose, mesh.vertices[mesh.faces[:, 0]])
            )
            behind = (mesh.face_normals @ np.linalg.inv(part.pose[:3, :3]) * sight).sum(axis=1) > 0
            yield Triangles(mesh.vertices[mesh.faces[behind]], Colors.RED, pose=part.pose)
