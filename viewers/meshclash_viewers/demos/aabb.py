"""The demo `aabb`: boxes in a dynamic tree."""

import time
from collections.abc import Iterator

import numpy as np

import meshclash as mc
from meshclash.editor import (
    Camera,
    Color,
    Colors,
    Drawing,
    KeyEvent,
    Label,
    Lines,
    PointerEvent,
    Slider,
    Switch,
    Triangles,
    box_edges,
)
from meshclash.kernel.arrays import Floats
from meshclash_viewers.demos.demo import Demo, Figure, mixed

ROOM = np.array([[-8.0, -5.0, -3.0], [8.0, 5.0, 3.0]])
_FILL = 0.025  # the share of the room that the boxes take up, however many they are
_SPEED = 0.6  # the largest speed along each axis, per second
_SHADES = (0.45, 0.25, 0.0)  # how much the box faces normal to x, y and z are darkened
# The four triangles of a box that are normal to z. A corner is 0 (the minimum) or 1 (the maximum)
# on each axis.
_SQUARE = [[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]]
_Z_FACES = np.array([[(*corner, z) for corner in half] for z in (0, 1) for half in _SQUARE])


class Swarm:
    """Boxes that drift about the room, and the tree that follows them. A box's id is its row."""

    def __init__(self, count: int) -> None:
        random = np.random.default_rng(5)
        side = np.cbrt(_FILL * np.ptp(ROOM, axis=0).prod() / count)
        self._halves = min(side, 1.5) / 2 * random.uniform(0.55, 1.45, (count, 3))
        self._centres = random.uniform(ROOM[0] + self._halves, ROOM[1] - self._halves)
        self._velocities = random.uniform(-_SPEED, _SPEED, (count, 3))
        self.tree: mc.AABBTree[None] = mc.AABBTree()
        self._ids = self.tree.insert_many(self.bounds)

    @property
    def bounds(self) -> Floats:
        return np.stack([self._centres - self._halves, self._centres + self._halves], axis=1)

    def drift(self, seconds: float) -> None:
        free = self._centres + self._velocities * seconds
        self._centres = np.clip(free, ROOM[0] + self._halves, ROOM[1] - self._halves)
        self._velocities[self._centres != free] *= -1
        self.tree.update_many(self._ids, self.bounds)


class AABBDemo(Demo):
    title = "AABB tree"
    help = (
        "Click a box to see its ancestors in the tree, from its parent in yellow to the root in "
        "blue.\nSet the boxes drifting, and the tree follows them in every frame."
    )
    hint = "Click a box. Space starts and stops the drift."
    controls = (
        Switch("drift", help="Move every box in every frame."),
        Switch("overlaps", True, "Show in red the boxes that overlap another."),
        Switch("tree", help="Show all the tree's boxes at one depth."),
        Slider("depth", 0, 16, 3, "The depth of the tree's boxes that are shown. The root is 0."),
        Slider("boxes", 1, 2000, 120, "The number of boxes."),
    )

    def __init__(self) -> None:
        super().__init__(Camera(eye=(10, -24, 12)))

    def reset(self) -> None:
        self._swarm = Swarm(self.settings["boxes"])
        self._update_seconds: float | None = None
        nearest = np.linalg.norm(self._swarm.bounds[:, 1] - (2, -4, 2), axis=1).argmin()
        self.selected: int | None = int(nearest)

    @property
    def swarm(self) -> Swarm:
        if len(self._swarm.tree) != self.settings["boxes"]:
            self.reset()
        return self._swarm

    def extent(self) -> Floats:
        return box_edges(ROOM)

    def handle(self, event: PointerEvent | KeyEvent) -> bool:
        if event == KeyEvent("space"):
            self.settings["drift"] = not self.settings["drift"]
        elif isinstance(event, PointerEvent) and event.action == "click":
            boxes = self.swarm.tree.raycast(*self.camera.ray(event.x, event.y))
            self.selected = next((id for id, _, _ in boxes), None)
            self.changed()
        else:
            return super().handle(event)
        return True

    def advance(self, seconds: float) -> bool:
        if not self.settings["drift"]:
            return False
        swarm, start = self.swarm, time.perf_counter()
        swarm.drift(seconds)
        self._update_seconds = time.perf_counter() - start
        self.changed()
        return True

    def compose(self, figure: Figure) -> None:
        tree, bounds = self.swarm.tree, self.swarm.bounds
        pairs, statistics = tree.pairs(), tree.statistics()
        plain, overlapping = np.ones(len(bounds), bool), np.zeros(len(bounds), bool)
        overlapping[pairs] = self.settings["overlaps"]
        figure.readout = {"Tree's height": str(statistics.height), "Overlaps": f"{len(pairs):,}"}
        if self.selected is not None:
            plain[self.selected] = overlapping[self.selected] = False
            self._add_ancestors(figure, self.selected)
        figure.add(*_shaded_boxes(bounds[plain & ~overlapping], Colors.GREY))
        figure.add(*_shaded_boxes(bounds[overlapping], Colors.RED))
        if self.settings["tree"]:
            levels = tree.boxes_by_depth()
            level = levels[min(self.settings["depth"], len(levels) - 1)]
            figure.add(Lines(box_edges(level), Colors.WHITE, width=1))
        if self._update_seconds is not None:
            figure.readout["Last update"] = f"{self._update_seconds * 1000:.1f} ms"

    def _add_ancestors(self, figure: Figure, id: int) -> None:
        box, ancestors = self.swarm.tree.bounds(id), self.swarm.tree.ancestors(id)
        figure.add(*_shaded_boxes(box[None], Colors.YELLOW))
        # Ancestors often share edges, so each is drawn slightly larger than the one before.
        for step, share in enumerate(np.linspace(0, 1, len(ancestors))):
            grown = ancestors[step] + [[-0.025 * (step + 1)], [0.025 * (step + 1)]]
            figure.add(Lines(box_edges(grown), _on_ramp(share)))
        figure.add(Label(box.mean(axis=0), f"box {id}, at depth {len(ancestors)}", Colors.YELLOW))
        figure.readout["Ancestors"] = str(len(ancestors))


def _shaded_boxes(bounds: Floats, color: Color) -> Iterator[Drawing]:
    """Draw boxes with fixed shading. A lit mesh would have to be converted in every frame."""
    for axis, shade in enumerate(_SHADES):
        triangles = bounds[:, np.roll(_Z_FACES, axis + 1, axis=2), range(3)]
        yield Triangles(triangles, mixed(color, Colors.BLACK, shade))


def _on_ramp(share: float) -> Color:
    if share < 0.5:
        return mixed(Colors.YELLOW, Colors.GREEN, 2 * share)
    return mixed(Colors.GREEN, Colors.BLUE, 2 * share - 1)
