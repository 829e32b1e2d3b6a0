"""The overlay `overhangs`."""

from collections.abc import Iterator

from meshclash.editor import Colors, Drawing, Overlay, OverlayContext, Slider, Triangles
from meshclash_overhang.slopes import STEEPEST, overhanging


class Overhangs(Overlay):
    name = "overhangs"
    help = "Faces that would need support, seen through the part."
    controls = (Slider("angle", 0.0, 90.0, STEEPEST, "The most degrees that a face may lean out."),)

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        for part in context.subjects:
            triangles = part.mesh.vertices[part.mesh.faces]
            faces = overhanging(triangles, part.pose, context.settings["angle"])
            yield Triangles(triangles[faces], Colors.RED, pose=part.pose, opacity=0.7, on_top=True)
