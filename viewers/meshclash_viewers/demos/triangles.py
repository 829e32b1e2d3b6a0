"""The demo `triangles`: the exact test, against the textbook's separating axes."""

import numpy as np
from numpy.typing import ArrayLike

from meshclash import geometry
from meshclash.editor import (
    Camera,
    Color,
    Colors,
    Label,
    Lines,
    Points,
    Switch,
    Triangles,
    polyline,
)
from meshclash.kernel.arrays import Floats
from meshclash_viewers.demos.demo import Demo, Figure, Grip, Movable, mixed

# Scaled by 3, the centroid of D is exact, and the blue triangle lies exactly in its plane.
FIXED: dict[str, Floats] = {
    "A": 3.0 * np.array([(-1, 5, 0), (2, 2, -3), (5, 5, 0)]),
    "B": 3.0 * np.array([(-1, -1, 0), (0, 1, 0), (1, -1, 0)]),
    "C": 3.0 * np.array([(-1, -5, 0), (2, -2, -3), (5, -5, 0)]),
    "D": 3.0 * np.array([(5, 6, 7), (6, 5, 4), (1, 2, 3)]),
}
BLUE = FIXED["D"] - FIXED["D"].mean(axis=0)
_EDGES = BLUE[1:] - BLUE[0]
# B is too small to carry its label, which goes by a corner.
_LABEL_POINTS = {name: each.mean(axis=0) for name, each in FIXED.items()} | {"B": FIXED["B"][1]}
_STEP = 2.0**-10  # a fraction of an edge; sums of such steps are exact in float64


class TrianglesDemo(Demo):
    title = "Triangles"
    help = (
        "Drag the blue triangle. The others are green where it intersects them, and red where not."
        "\nIt starts in the plane of D. There the textbook's 11 axes all lie along the normal, "
        "separate nothing, and report a hit that is not one."
    )
    hint = "Drag the blue triangle, or drag elsewhere to turn the view."
    controls = (
        Switch("textbook", help="Test only the two normals and the nine edge cross products."),
        Switch("keep-in-plane", help="Drag the blue triangle within the plane of D."),
    )

    def __init__(self) -> None:
        super().__init__(Camera(eye=(64, -20, 44)))

    def reset(self) -> None:
        self.blue = Movable((0, 0, 0))

    @property
    def corners(self) -> Floats:
        return np.asarray(BLUE + self.blue.position)

    def extent(self) -> Floats:
        return np.array([self.corners, *FIXED.values()])

    def grip(self, x: float, y: float) -> Grip | None:
        hit = geometry.ray_triangle(*self.camera.ray(x, y), self.corners)
        return Grip(self.blue, hit.point) if hit else None

    def move(self, thing: Movable, position: ArrayLike) -> None:
        if self.settings["keep-in-plane"]:
            along_edges = np.asarray(position) @ np.linalg.pinv(_EDGES)
            position = np.round(along_edges / _STEP) * _STEP @ _EDGES
        super().move(thing, position)

    def compose(self, figure: Figure) -> None:
        _add_triangle(figure, self.corners, Colors.BLUE)
        for name, other in FIXED.items():
            shared = geometry.triangle_intersection(self.corners, other)
            hit = shared.hit
            if self.settings["textbook"]:
                hit = geometry.separating_axis(self.corners, other, textbook=True).hit
            outcome = "false hit" if hit != shared.hit else "intersects" if hit else "apart"
            color = Colors.GREEN if hit else Colors.RED
            _add_triangle(figure, other, color)
            label_color = color if hit == shared.hit else Colors.YELLOW
            figure.add(Label(_LABEL_POINTS[name], f"{name}: {outcome}", label_color))
            figure.readout[name] = outcome
            if shared:
                corners = shared.corners[: shared.count]
                outline = polyline(corners, closed=len(corners) > 2)
                figure.add(Lines(outline, Colors.YELLOW, width=3, on_top=True))
                figure.add(Points(corners, Colors.YELLOW, size=7, on_top=True))


def _add_triangle(figure: Figure, corners: Floats, color: Color) -> None:
    figure.add(Triangles(corners, mixed(color, Colors.BLACK, 0.3), opacity=0.8))
    figure.add(Lines(polyline(corners, closed=True), color))
