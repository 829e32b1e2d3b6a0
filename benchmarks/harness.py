"""What every workload shares: the models, the timing and the form of a result."""

import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import trimesh

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"
SCANS = ("stanford-bunny.obj", "armadillo.obj", "nefertiti.obj")
CAD = ("cycloidal.ply", "tray_bottom.stl")


class Row(NamedTuple):
    """One line of the report. Times are seconds for one item: a ray, a pose, a build."""

    workload: str
    model: str
    peer: str
    ours: float
    theirs: float
    answers: str  # how the answers compared; a workload raises if ours are wrong


class Timing(NamedTuple):
    seconds: float
    answer: Any


def race(*runners: Callable[[], Any], rounds: int = 5) -> list[Timing]:
    """Each runner's best time over alternating runs, after one to warm up, and its answer."""
    answers = [runner() for runner in runners]
    best = [float("inf")] * len(runners)
    for _ in range(rounds):
        for index, runner in enumerate(runners):
            start = time.perf_counter()
            runner()
            best[index] = min(best[index], time.perf_counter() - start)
    return [Timing(*pair) for pair in zip(best, answers)]


@functools.cache
def unit_model(name: str, subdivisions: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A corpus mesh, centred and scaled into [-1, 1]."""
    mesh = trimesh.load_mesh(CORPUS / name, process=False)
    vertices, faces = np.array(mesh.vertices), np.array(mesh.faces)
    for _ in range(subdivisions):
        vertices, faces = trimesh.remesh.subdivide(vertices, faces)
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    return (vertices - (low + high) / 2) * (2 / (high - low).max()), faces


def models(quick: bool, *, cad: bool = False) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The scans as they are and subdivided twice, then CAD meshes; if `quick`, one plain scan."""
    for name in SCANS[:1] if quick else SCANS:
        yield name, *unit_model(name)
    for name in () if quick else SCANS:
        yield f"{name} x16", *unit_model(name, 2)
    for name in CAD if cad else ():
        yield name, *unit_model(name)
