"""The demo `gjk`: distances, penetration depths and a shape cast between convex shapes."""

import functools

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

import meshclash as mc
from meshclash.editor import (
    Camera,
    Choice,
    Color,
    Colors,
    Label,
    Lines,
    Points,
    Slider,
    Solid,
    Switch,
    arrow,
    transformed,
)
from meshclash.kernel.arrays import Floats
from meshclash_viewers.demos.demo import Demo, Figure, Grip, Movable

_SCATTER = np.random.default_rng(1).normal(size=(16, 3))
SHAPES: dict[str, mc.Convex] = {
    "capsule": mc.Capsule(0.6, 0.9),
    "sphere": mc.Sphere(1.0),
    "box": mc.Box((1.0, 0.8, 0.9)),
    "cylinder": mc.Cylinder(0.85, 1.0),
    "cone": mc.Cone(1.0, 1.1),
    "hull": mc.Hull(_SCATTER * 1.2 / np.linalg.norm(_SCATTER, axis=1, keepdims=True)),
}
BALL = mc.Sphere(0.5)
_LABEL_OFFSET = np.array([-1.0, -0.5, -2.35])
_PICK_RAY_LENGTH = 1000.0  # in units of the camera's distance


class Body(Movable):
    """A shape with a position. It is rotated by `tilt` degrees about y, then `spin` about z."""

    def __init__(
        self, shape: mc.Convex, position: ArrayLike, tilt: float = 0.0, spin: float = 0.0
    ) -> None:
        super().__init__(position)
        self.shape, self.tilt, self.spin = shape, tilt, spin

    @property
    def pose(self) -> Floats:
        pose = np.eye(4)
        pose[:3, :3] = Rotation.from_euler("yz", (self.tilt, self.spin), degrees=True).as_matrix()
        pose[:3, 3] = self.position
        return pose

    def solid(self, color: Color, opacity: float = 1.0) -> Solid:
        return Solid(_mesh_of(self.shape), color, pose=self.pose, opacity=opacity)


class GJKDemo(Demo):
    title = "Convex shapes"
    help = (
        "Drag any shape. The blue one is measured against the others: a gap is green, and a depth "
        "is red. The violet ball is cast towards the violet dot.\nThe iterations are those of the "
        "intersection test, from a cold start and warm-started from its previous vector. "
        "They differ most close to contact."
    )
    hint = "Drag a shape or the violet dot, or drag elsewhere to turn the view."
    controls = (
        Choice("shape", tuple(SHAPES), "Which shape the blue one is."),
        Slider("tilt", -180, 180, 30, "The blue shape's tilt, in degrees."),
        Switch("distances", True, "Show the gaps and depths."),
        Switch("cast", True, "Show the shape cast."),
    )

    def __init__(self) -> None:
        super().__init__(Camera(eye=(1.5, -16, 4.5)))

    def reset(self) -> None:
        self._blue = Body(SHAPES["capsule"], (0, 0, 0))
        self.others = {
            "box": Body(SHAPES["box"], (-1.65, 0, -1.3), 0, 8),
            "cone": Body(SHAPES["cone"], (2.0, 0, 0.3), -10),
            "hull": Body(SHAPES["hull"], (-4.6, 0, 2.4)),
        }
        self.ball, self.goal = Body(BALL, (5.6, 0, 3.4)), Movable((0.9, 0, -1.1))
        self._guesses: dict[str, Floats] = {}

    @property
    def blue(self) -> Body:
        self._blue.shape, self._blue.tilt = SHAPES[self.settings["shape"]], self.settings["tilt"]
        return self._blue

    def extent(self) -> Floats:
        points = [transformed(body.pose, body.shape.vertices) for body in self._bodies()]
        labels = [other.position + _LABEL_OFFSET for other in self.others.values()]
        return np.vstack([*points, *labels, self.goal.position])

    def grip(self, x: float, y: float) -> Grip | None:
        if self.settings["cast"] and (grip := self.handle_near(x, y, [self.goal])):
            return grip
        origin, direction = self.camera.ray(x, y)
        ray_vector = direction * _PICK_RAY_LENGTH * self.camera.distance
        hits = {b: mc.gjk.raycast(origin, ray_vector, b.shape, b.pose) for b in self._bodies()}
        nearest = min(hits, key=lambda body: hits[body].distance)
        return Grip(nearest, hits[nearest].point) if hits[nearest] else None

    def compose(self, figure: Figure) -> None:
        figure.add(self.blue.solid(Colors.BLUE))
        for name, other in self.others.items():
            self._add_pair(figure, name, other)
        if self.settings["cast"]:
            self._add_cast(figure)

    def _add_pair(self, figure: Figure, name: str, other: Body) -> None:
        pair = self.blue.shape, other.shape, self.blue.pose, other.pose
        cold, found = mc.gjk.intersects(*pair), mc.gjk.distance(*pair)
        warm = mc.gjk.intersects(*pair, guess=self._guesses.get(name, cold.vector))
        self._guesses[name] = warm.vector
        word, color = ("depth", Colors.RED) if found.depth else ("gap", Colors.GREEN)
        length = f"{word} {abs(found.signed_distance):.3f}"
        iterations = f"{cold.iterations} cold, {warm.iterations} warm"
        figure.readout |= {name.capitalize(): length, f"{name.capitalize()} test": iterations}
        figure.add(other.solid(Colors.GREY, 0.55 if warm else 1.0))
        if self.settings["distances"]:
            ends = np.array([found.point_a, found.point_b])
            figure.add(Lines(ends, color, width=3, on_top=True), Points(ends, color, on_top=True))
            below = other.position + _LABEL_OFFSET
            figure.add(Label(below, f"{length}\niterations: {iterations}", color))

    def _add_cast(self, figure: Figure) -> None:
        ball, start, goal = self.ball, self.ball.position, self.goal.position
        casts = (
            mc.gjk.shapecast(ball.shape, target.shape, goal - start, ball.pose, target.pose)
            for target in (self.blue, *self.others.values())
        )
        first, length = min(casts, key=lambda cast: cast.distance), np.linalg.norm(goal - start)
        stop = goal if not (first and length) else start + (goal - start) * first.distance / length
        figure.add(ball.solid(Colors.VIOLET), Body(ball.shape, stop).solid(Colors.VIOLET, 0.45))
        figure.add(Lines(np.array([start, stop]), Colors.VIOLET))
        figure.add(Lines(np.array([stop, goal]), Colors.GREY, width=1, on_top=True))
        figure.add(Points(goal, Colors.VIOLET, size=13, on_top=True))
        outcome = f"hits after {first.distance:.2f}" if first else "meets nothing"
        figure.add(Label((start + stop) / 2, f"the cast {outcome}", Colors.VIOLET))
        figure.readout["Cast"] = outcome
        if first:
            figure.add(Points(first.point, Colors.YELLOW, on_top=True))
            normal = arrow(first.point, first.point + 1.3 * first.normal)
            figure.add(Lines(normal, Colors.YELLOW, on_top=True))

    def _bodies(self) -> list[Body]:
        return [self.blue, *self.others.values(), *[self.ball] * self.settings["cast"]]


@functools.cache
def _mesh_of(shape: mc.Convex) -> mc.Mesh:
    mesh = mc.Mesh(shape.vertices, shape.faces)
    if not isinstance(shape, mc.Hull):
        return mesh
    # The faces get vertices of their own, or shallow edges would look rounded.
    corners = shape.vertices[shape.faces].reshape(-1, 3)
    normals = mesh.face_normals.repeat(3, axis=0)
    return mc.Mesh(corners, np.arange(len(corners)).reshape(-1, 3), normals=normals)
