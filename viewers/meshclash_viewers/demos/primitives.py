"""The demo `primitives`: closest points, ray hits and overlaps in the plane."""

import itertools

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
    arrow,
)
from meshclash.kernel.arrays import Floats
from meshclash_viewers.demos.demo import Demo, Figure, Grip, Movable
from meshclash_viewers.demos.flat_shapes import (
    Circle,
    Dot,
    Rectangle,
    Shape,
    lifted,
    outline_of,
    overlap,
)

_RAY_LENGTH = 5000.0  # the length that is drawn; the ray itself is infinite


class PrimitivesDemo(Demo):
    title = "Primitives"
    help = (
        "Drag the white point, either dot of the ray, a circle or a box.\nThin lines lead to the "
        "closest points. The ray is yellow inside a shape, with the normal where it enters. Shapes "
        "that overlap are green."
    )
    hint = "Drag a dot or a shape, or drag elsewhere to pan."
    orbits = False
    controls = (
        Switch("closest-points", True, "Show the closest point on each shape and on the ray."),
        Switch("ray-hits", True, "Show where the ray enters and leaves each shape."),
        Switch("overlaps", True, "Show which shapes overlap, and the region that two boxes share."),
    )

    def __init__(self) -> None:
        super().__init__(Camera(eye=(0, 0, 1000), up=(0, 1, 0)))

    def reset(self) -> None:
        self.point, self.origin, self.tip = Dot(-10, 20), Dot(-430, -90), Dot(-350, -97)
        self.shapes: dict[str, Shape] = {
            "large circle": Circle(-220, -150, 90),
            "small circle": Circle(-250, 160, 55),
            "wide box": Rectangle(230, -130, 240, 130),
            "tall box": Rectangle(330, 20, 120, 260),
        }

    def extent(self) -> Floats:
        outlines = [shape.outline()[:, 0] for shape in self.shapes.values()]
        return np.vstack([*outlines, self.point.position, self.origin.position, self.tip.position])

    def grip(self, x: float, y: float) -> Grip | None:
        if grip := self.handle_near(x, y, (self.point, self.origin, self.tip)):
            return grip
        if (point := self.camera.on_plane(x, y, (0, 0, 0))) is None:
            return None
        under = [shape for shape in self.shapes.values() if shape.contains(point[:2])]
        nearest = min(under, key=lambda s: np.linalg.norm(s.position - point), default=None)
        return Grip(nearest, point) if nearest else None

    def move(self, thing: Movable, position: ArrayLike) -> None:
        if thing is self.origin:  # the ray keeps its direction
            super().move(self.tip, self.tip.position + (np.asarray(position) - thing.position))
        super().move(thing, position)

    def compose(self, figure: Figure) -> None:
        origin, step = self.origin.xy, self.tip.xy - self.origin.xy
        direction = step / (np.linalg.norm(step) or 1.0)  # unit, so that t is a length
        self._add_shapes(figure)
        figure.add(Lines(lifted([origin, origin + _RAY_LENGTH * direction]), Colors.ORANGE))
        figure.add(_dots([origin, self.tip.xy], Colors.ORANGE), _dots(self.point.xy, Colors.WHITE))
        if self.settings["closest-points"]:
            self._add_closest(figure, origin, direction)
        if self.settings["ray-hits"]:
            self._add_hits(figure, origin, direction)

    def _add_shapes(self, figure: Figure) -> None:
        pairs = itertools.combinations(self.shapes.values(), 2) if self.settings["overlaps"] else ()
        overlapping = [pair for pair in pairs if overlap(*pair)]
        for shape in self.shapes.values():
            color = Colors.GREEN if any(shape in pair for pair in overlapping) else Colors.GREY
            figure.add(_filled(shape.outline(), color, 0.15), Lines(shape.outline(), color))
        for a, b in overlapping:
            if isinstance(a, Rectangle) and isinstance(b, Rectangle):
                shared = geometry.aabb_aabb(a.bounds, b.bounds).bounds
                figure.add(_filled(outline_of(shared), Colors.GREEN, 0.5))

    def _add_closest(self, figure: Figure, origin: Floats, direction: Floats) -> None:
        point = self.point.xy
        found = {name: shape.closest(point) for name, shape in self.shapes.items()}
        found["ray"] = geometry.closest_on_ray(point, origin, direction)
        for name, closest in found.items():
            inside = name in self.shapes and self.shapes[name].contains(point)
            text = "inside" if inside else f"{closest.distance:.1f}"
            ends = lifted([point, closest.point])
            figure.add(Lines(ends, Colors.CYAN, width=1), Points(ends[1], Colors.CYAN, size=8))
            figure.add(Label(ends[1] + 0.3 * (ends[0] - ends[1]), text, Colors.CYAN))
            figure.readout[f"To {name}"] = text

    def _add_hits(self, figure: Figure, origin: Floats, direction: Floats) -> None:
        hits = [hit for shape in self.shapes.values() if (hit := shape.cast(origin, direction))]
        for hit in hits:
            ends = lifted([hit.point, origin + hit.t_exit * direction])
            figure.add(Lines(ends, Colors.YELLOW, width=4, on_top=True))
            figure.add(Points(ends, Colors.YELLOW, size=8, on_top=True))
            figure.add(
                Lines(arrow(*lifted([hit.point, hit.point + 45 * hit.normal])), Colors.YELLOW)
            )
            figure.add(Label(ends[0], f"t = {hit.t:.1f}", Colors.YELLOW))
        figure.readout["First hit"] = f"t = {min(hit.t for hit in hits):.1f}" if hits else "none"


def _dots(points: ArrayLike, color: Color) -> Points:
    return Points(lifted(points), color, size=14, on_top=True)


def _filled(outline: Floats, color: Color, opacity: float) -> Triangles:
    """Fill a convex outline with a triangle fan."""
    apex = np.broadcast_to(outline[0, 0], (len(outline), 1, 3))
    return Triangles(np.concatenate([apex, outline], axis=1), color, opacity=opacity)
