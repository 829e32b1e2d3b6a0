"""A building's IFC file: reading it and finding its clashes, beside IfcOpenShell.

Times are CPU seconds, with child processes included. `python benchmarks/buildings.py` prints the
tally of the pairs on which the two disagree, each settled by a boolean in manifold3d.
"""

import functools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import ifcopenshell
import numpy as np
import psutil
import trimesh
from ifcopenshell import geom
from manifold3d import Manifold, ManifoldError, Mesh64, OpType

import meshclash as mc
from harness import CORPUS, Row, Timing

DUPLEX = CORPUS / "formats" / "ifc" / "Duplex_A_20110907.ifc"
TOLERANCE, CLEARANCE = 0.002, 0.05

Pair = frozenset[str]  # two GlobalIds


def cpu_race(*runners: Callable[[], Any], rounds: int) -> list[Timing]:
    """Each runner's least CPU time over alternating runs, after one to warm up, and its answer."""
    answers = [runner() for runner in runners]
    best = [float("inf")] * len(runners)
    for _ in range(rounds):
        for index, runner in enumerate(runners):
            start = cpu_seconds()
            runner()
            best[index] = min(best[index], cpu_seconds() - start)
    return [Timing(*pair) for pair in zip(best, answers)]


def cpu_seconds() -> float:
    ended = psutil.Process().cpu_times()
    running = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return time.process_time() + ended.children_user + ended.children_system + running


def read_with_peer() -> tuple[Any, list[Any]]:
    model, settings = ifcopenshell.open(DUPLEX), geom.settings()
    settings.set("reorient-shells", True)
    settings.set("no-normals", True)
    return model, list(geom.iterate(settings, model, 1, exclude=["IfcSpace", "IfcOpeningElement"]))


def reading(quick: bool) -> Iterator[Row]:
    ours, theirs = cpu_race(lambda: mc.load(DUPLEX), read_with_peer, rounds=1 if quick else 3)
    counts = {part.metadata["id"]: len(part.mesh.faces) for part in ours.answer}
    assert counts == {shape.guid: len(shape.geometry.faces) // 3 for shape in theirs.answer[1]}
    same = f"the same {len(counts)} elements and {sum(counts.values()):,} triangles"
    yield Row("read IFC", DUPLEX.name, "IfcOpenShell", ours.seconds, theirs.seconds, same)


class Building:
    """Duplex, tessellated for both programs. Each search starts from bare triangles."""

    def __init__(self) -> None:
        self.scene = mc.load(DUPLEX)
        self._model, self._shapes = read_with_peer()
        self._products = [self._model.by_id(shape.id) for shape in self._shapes]

    def ours(self, clearance: float = 0.0) -> dict[Pair, mc.Clash]:
        meshes = {
            mesh: mc.Mesh(mesh.vertices, mesh.faces, precision=mesh.precision)
            for mesh in {part.mesh for part in self.scene}
        }
        scene = mc.Scene(mc.Part(p.metadata["id"], meshes[p.mesh], p.pose) for p in self.scene)
        return {frozenset((each.a, each.b)): each for each in scene.clashes(TOLERANCE, clearance)}

    def theirs(self, clearance: float = 0.0) -> set[Pair]:
        """With a clearance, this is two searches, since ours also measures each overlap."""
        tree, products = geom.tree(backend="opencascade.trianglebvh"), self._products
        for shape in self._shapes:
            tree.add_element(shape)
        found = [*tree.clash_intersection_many(products, products, TOLERANCE, True)]
        if clearance:
            found += tree.clash_clearance_many(products, products, clearance, False)
        return {frozenset((each.a.GlobalId, each.b.GlobalId)) for each in found}

    @functools.cached_property
    def solids(self) -> dict[str, "Bounds"]:
        return {part.metadata["id"]: bounds_of(part) for part in self.scene}

    def settle(self, pair: Pair) -> str:
        a, b = (self.solids[each] for each in pair)
        least, most = thickness(a.inner ^ b.inner), thickness(a.outer ^ b.outer)
        return least if least == most else "not closed"

    def tally(self) -> Counter[tuple[str, str]]:
        """Count the pairs that either program reports, by who does and by the boolean's answer."""
        ours, theirs = {pair for pair, c in self.ours().items() if not c.passes}, self.theirs()
        groups = {"both": ours & theirs, "meshclash": ours - theirs, "IfcOpenShell": theirs - ours}
        return Counter((who, self.settle(pair)) for who in groups for pair in groups[who])


class Bounds(NamedTuple):
    """An element's closed items united, and the same with the convex hulls of its open items."""

    inner: Manifold
    outer: Manifold


def bounds_of(part: mc.Part) -> Bounds:
    vertices = np.array(trimesh.transform_points(part.mesh.vertices, part.pose))
    faces = np.array(part.mesh.faces, np.uint64)
    edges = trimesh.geometry.faces_to_edges(part.mesh.faces)
    item = trimesh.graph.connected_component_labels(edges, len(vertices))[faces[:, 0]]
    closed, hulls = [], []
    for own in (faces[item == each] for each in np.unique(item)):
        try:
            closed.append(Manifold(Mesh64(vertices, own)))
        except ManifoldError:
            hulls.append(Manifold.hull_points(vertices[np.unique(own)]))
    return Bounds(*(Manifold.batch_boolean(each, OpType.Add) for each in (closed, closed + hulls)))


def thickness(shared: Manifold) -> str:
    """Say whether a ball as wide as the tolerance fits into a solid."""
    if shared.volume() < TOLERANCE**3:
        return "no overlap"
    core = shared.minkowski_difference(Manifold.sphere(TOLERANCE / 2, 8))
    return "overlap" if core.volume() > 1e-12 else "thin overlap"


def clashes(quick: bool) -> Iterator[Row]:
    building = Building()
    tally = building.tally()
    wrong = [(who, what) for who, what in tally if (who == "IfcOpenShell") == (what == "overlap")]
    assert all(what == "not closed" for _, what in wrong), tally
    for name, clearance in (("clashes at 2 mm", 0.0), ("and clearance of 50 mm", CLEARANCE)):
        runners = (functools.partial(run, clearance) for run in (building.ours, building.theirs))
        ours, theirs = cpu_race(*runners, rounds=2 if quick else 5)
        found = {pair for pair, clash in ours.answer.items() if clearance or not clash.passes}
        counts = f"{len(found)} pairs and {len(theirs.answer)}; {len(found & theirs.answer)} shared"
        yield Row(
            f"building {name}", DUPLEX.name, "IfcOpenShell", ours.seconds, theirs.seconds, counts
        )


WORKLOADS = {"read-ifc": reading, "building": clashes}

if __name__ == "__main__":
    for (who, what), count in sorted(Building().tally().items()):
        print(f"reported by {who}, {what}: {count}")
