"""Whole scenes: the clashes of a gearbox, growth with the number of parts, and picking."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

import meshclash as mc
from harness import CORPUS, Row, race, unit_model

COUNTS = 1_000, 10_000
PITCH = 2.5


def gearbox(quick: bool) -> Iterator[Row]:
    """From loaded arrays, so each side builds its trees. The peer gives no kinds or depths."""
    for name in ("cycloidal.3dxml", "rod.3dxml")[: 1 if quick else 2]:
        parts = mc.load(CORPUS / name).parts
        ours, theirs = race(partial(our_clashes, parts), partial(fcl_pairs, parts), rounds=3)
        found = {frozenset((clash.a, clash.b)) for clash in ours.answer}
        if missed := theirs.answer - found:
            raise AssertionError(f"python-fcl finds {len(missed)} pairs that are not clashes")
        answers = f"{len(found)} clashes, among them its {len(theirs.answer)} pairs"
        yield Row("gearbox", name, "trimesh with python-fcl", ours.seconds, theirs.seconds, answers)


def our_clashes(parts: list[mc.Part]) -> list[mc.Clash]:
    fresh = {mesh: mc.Mesh(mesh.vertices, mesh.faces) for mesh in {part.mesh for part in parts}}
    return mc.Scene(mc.Part(part.name, fresh[part.mesh], part.pose) for part in parts).clashes()


def fcl_pairs(parts: list[mc.Part]) -> set[frozenset[str]]:
    """Through `scene_to_collision`, as trimesh's users do."""
    scene, names = trimesh.Scene(), {}
    for part in parts:
        if part.mesh not in names:
            names[part.mesh] = f"mesh{len(names)}"
            shape = trimesh.Trimesh(part.mesh.vertices, part.mesh.faces, process=False)
            scene.geometry[names[part.mesh]] = shape
        scene.graph.update(part.name, matrix=part.pose, geometry=names[part.mesh])
    manager, _ = trimesh.collision.scene_to_collision(scene)
    return set(map(frozenset, manager.in_collision_internal(return_names=True)[1]))


def crowd(mesh: mc.Mesh, count: int, section: int) -> list[mc.Part]:
    """Instances of a mesh within [-1, 1], at random in a bar that is `section` of them across."""
    rng = np.random.default_rng(0)
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.random(count, random_state=rng).as_matrix()
    poses[:, :3, 3] = rng.random((count, 3)) * (section, section, count / section**2) * PITCH
    return [mc.Part(f"part{index}", mesh, pose) for index, pose in enumerate(poses)]


def bushes(count: int) -> list[mc.Part]:
    """The bar's section is fixed, so that a part has as many neighbours whatever the count."""
    return crowd(mc.Mesh.from_trimesh(trimesh.creation.annulus(0.4, 0.7, 1.4)), count, 5)


def many_parts(quick: bool) -> Iterator[Row]:
    yield from scaling(quick)
    yield from move(quick)


def scaling(quick: bool) -> Iterator[Row]:
    """The time for each part among many, against that among a tenth as many: 1.0 is linear."""
    few, many = (bushes(count // 5 if quick else count) for count in COUNTS)
    small, large = race(partial(our_clashes, few), partial(our_clashes, many), rounds=1)
    answers = "; ".join(
        f"{len(timing.answer):,} clashes in {peak_bytes(parts) / len(parts):,.0f} bytes a part"
        for parts, timing in ((few, small), (many, large))
    )
    seconds = large.seconds / len(many), small.seconds / len(few)
    yield Row("parts", f"{len(many):,} parts", f"our {len(few):,} parts", *seconds, answers)


def move(quick: bool) -> Iterator[Row]:
    """All the clashes again after one part has moved, against judging the scene anew."""
    scene = mc.Scene(bushes(COUNTS[0]))

    def nudge() -> list[mc.Clash]:
        scene.move(
            "part0", trimesh.transformations.translation_matrix((0.1, 0, 0)) @ scene["part0"].pose
        )
        return scene.clashes()

    kept, anew = race(nudge, lambda: our_clashes(scene.parts), rounds=1 if quick else 3)
    if list(map(repr, kept.answer)) != list(map(repr, anew.answer)):
        raise AssertionError("kept verdicts differ from new ones")
    model, answers = f"1 of {len(scene):,} moved", f"the same {len(kept.answer):,} clashes"
    yield Row("parts", model, "our new scene", kept.seconds, anew.seconds, answers)


def peak_bytes(parts: list[mc.Part]) -> int:
    tracemalloc.start()
    try:
        our_clashes(parts)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def scene_pick(quick: bool) -> Iterator[Row]:
    """One ray a call: ours into a whole crowd, and Embree's at the one part that it hits."""
    from trimesh.ray.ray_pyembree import RayMeshIntersector

    vertices, faces = unit_model("stanford-bunny.obj")
    count = COUNTS[0 if quick else 1]
    scene = mc.Scene(crowd(mc.Mesh(vertices, faces), count, round(count ** (1 / 3))))
    embree = RayMeshIntersector(trimesh.Trimesh(vertices, faces, process=False))
    rng, (low, high) = np.random.default_rng(1), scene.tree.boxes_by_depth()[0][0]
    origins = (low + high) / 2 + Rotation.random(300, random_state=rng).apply(high - low)
    directions = rng.uniform(low, high, origins.shape) - origins
    hits = scene.raycast(origins, directions)
    rays = list(zip(origins[hits.hit], directions[hits.hit]))
    to_own = [np.linalg.inv(scene[name].pose)[:3] for name in hits.part[hits.hit]]
    own_rays = [([m @ (*o, 1)], [m @ (*d, 0)]) for m, (o, d) in zip(to_own, rays)]
    ours, theirs = race(
        lambda: [scene.pick(*ray).face for ray in rays],
        lambda: [embree.intersects_first(*ray)[0] for ray in own_rays],
    )
    same = np.count_nonzero(np.equal(ours.answer, theirs.answer))
    if same < 0.97 * len(rays):  # float32 may take a neighbour at an edge
        raise AssertionError(f"only {same} of {len(rays)} picks agree with Embree")
    seconds = ours.seconds / len(rays), theirs.seconds / len(rays)
    answers = f"the same face for {same} of {len(rays)} rays"
    yield Row(
        "scene-pick", f"{len(scene):,} parts", "trimesh with Embree, 1 part", *seconds, answers
    )


WORKLOADS = {"gearbox": gearbox, "parts": many_parts, "scene-pick": scene_pick}
