"""Gets the tools ready in the background, so that their first use does not freeze a window.

A kernel is compiled, or read from the cache, on its first call. That takes up to a minute, and
waits for any other compilation. So every query that the tools make is rehearsed on a tiny scene.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import partial

import numpy as np

from meshclash.editor.failures import explain
from meshclash.editor.section.plane import Plane
from meshclash.editor.state.finite import finite_scene
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.picking import pick
from meshclash.editor.worker import Worker, checkpoint
from meshclash.mesh.pair.queries import distance, intersects, sweep
from meshclash.motion.joint import Joint
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene
from meshclash.warmup.queries import tetrahedra


class Preparation:
    """Does nothing until a window calls `start`. Without a window, a tool may as well wait."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self.worker = Worker(lambda error: report(f"Preparing the tools failed: {explain(error)}"))
        self._started = False

    @property
    def ready(self) -> bool:
        return not self.worker.busy

    def progress(self) -> str:
        return self.worker.progress("Preparing the tools")

    def start(self, scene: Scene) -> None:
        self._started = True
        self.worker.submit(partial(_prepare, finite_scene(scene).parts), lambda _: None)

    def restart(self, scene: Scene) -> None:
        """Prepare another scene, if `start` was ever called."""
        if self._started:
            self.start(scene)


def _prepare(parts: list[Part]) -> None:
    parts = [part for part in parts if len(part.mesh.faces)]
    rehearsals = _rehearse_picks, _rehearse_edits, _rehearse_motion
    for done, rehearse in enumerate(rehearsals):
        checkpoint(done / (len(rehearsals) + 1))
        rehearse()
    checkpoint(len(rehearsals) / (len(rehearsals) + 1))
    for part in parts:
        _ = part.bounds, part.mesh.bvh


def _rehearse_picks() -> None:
    scene, camera = tetrahedra(), Camera((0.1, 0.1, 5), (0.1, 0.1, 0), (0, 1, 0), size=(1, 1))
    for section in (None, Plane((0, 0, 0.1), (0, 0, 1))):
        pick(scene, camera, 0, 0, "edge", section)
    scene.raycast(camera.origin([0, 1], [0, 1]), camera.direction([0, 1], [0, 1]))


def _rehearse_edits() -> None:
    scene = tetrahedra()
    _ = scene.contacts("a")["b"].segments
    scene.move("d", None)
    scene.add(scene.remove("d"))
    importlib.import_module("scipy.spatial.transform")


def _rehearse_motion() -> None:
    scene = tetrahedra()
    mesh, apart = scene["a"].mesh, scene["d"].pose
    for other in (scene["b"].pose, apart):
        closest = distance(mesh, mesh, None, other)
        _ = closest.point_a, closest.point_b
    intersects(mesh, mesh, None, apart)
    intersects(mesh, mesh, np.array([np.eye(4), apart]), apart)
    sweep(mesh, mesh, (5, 0, 0), None, apart)
    scene.clashes()
    scene.add_joint(Joint("turn", "continuous", moves="d", axis=(0, 0, 1)))
    _ = scene.posed([1]).first_contact([1], [0]).point
