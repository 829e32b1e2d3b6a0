"""One function for each family of queries. Between them they call every kernel."""

from collections.abc import Callable

import numpy as np
from trimesh import Trimesh

from meshclash import geometry
from meshclash.broadphase.pairs import overlapping_pairs
from meshclash.broadphase.tree import AABBTree
from meshclash.bvh.collide.pair_list import FacePairs
from meshclash.bvh.ray.coherence import MIN_COHERENT_RAYS
from meshclash.compat.collision import CollisionManager
from meshclash.convex import queries as gjk
from meshclash.convex.shapes import Box, Hull
from meshclash.files.building.ear_clipping import clip_ears
from meshclash.kernel.arrays import Floats
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.measures import measure
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.queries import contacts, distance, intersects, sweep
from meshclash.mesh.welding import weld_within
from meshclash.motion.joint import Joint
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene

_CORNERS = np.eye(4, 3, -1)
_FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.int32)
_ABOVE, _DOWN = (0.1, 0.1, 5.0), (0.0, 0.0, -1.0)


def tetrahedra() -> Scene:
    """Return a tetrahedron, one that overlaps it, one that touches it and one that is apart."""
    mesh = _tetrahedron()
    return Scene(Part(name, mesh, _shifted(x)) for name, x in zip("abcd", (0, 0.5, -1, 3)))


def _tetrahedron() -> Mesh:
    return Mesh(_CORNERS, _FACES)


def _shifted(x: float) -> Floats:
    return np.eye(4) + x * np.eye(4, k=3)


def _clashes() -> None:
    tetrahedra().clashes(clearance=5)


def _motion() -> None:
    scene = tetrahedra()
    scene.add_joint(Joint("turn", "continuous", moves="d", axis=(0, 0, 1)))
    scene.collides([[0.0]])
    _ = scene.first_contact([0], [1]).point, scene.least_clearance([0], [1])


def _manager() -> None:
    manager, mesh = CollisionManager(), Trimesh(_CORNERS, _FACES[1:], process=False)
    manager.add_object("a", mesh)
    manager.in_collision_single(mesh, _shifted(0.5), return_data=True)
    manager.min_distance_single(mesh, _shifted(3))


def _distances() -> None:
    mesh = _tetrahedron()
    for x in (3, 0.5):
        _ = distance(mesh, mesh, None, _shifted(x), solid=False).point_a


def _contacts() -> None:
    mesh = _tetrahedron()
    contacts(mesh, mesh, None, _shifted(0.5))


def _shared_regions() -> None:
    """Find the segment that two faces share, without the search that would find the faces."""
    mesh = posed(_tetrahedron(), np.eye(4)[None])
    zeros = np.zeros(1, np.int64)
    _ = Contacts(FacePairs(faces=np.array([[0, 1]]), pose=zeros, kinds=zeros), mesh, mesh).segments


def _mesh_pairs() -> None:
    mesh, apart = _tetrahedron(), _shifted(3)
    intersects(mesh, mesh, None, apart)
    intersects(mesh, Mesh(0.1 + _CORNERS / 10, _FACES), np.diag([2, 2, 2, 1]))  # one inside
    intersects(mesh, mesh, [np.eye(4), _shifted(0.5)], _shifted(0.25))
    sweep(mesh, mesh, (5, 0, 0), None, apart)


def _mesh_and_convex() -> None:
    mesh, box, apart = _tetrahedron(), Box([1, 1, 1]), _shifted(3)
    intersects(mesh, box, None, apart)
    distance(mesh, box, None, apart)
    distance(mesh, box, None, apart, solid=False)
    sweep(mesh, box, (5, 0, 0), None, apart)


def _convex() -> None:
    directions = np.random.default_rng(0).normal(size=(300, 3))
    ball = Hull(directions / np.linalg.norm(directions, axis=1, keepdims=True))
    poses = np.broadcast_to(_shifted(3), (10_000, 4, 4))  # enough to build a table of supports
    ball.support(_DOWN)
    gjk.intersects(ball, ball, pose_b=poses)
    gjk.distance(ball, ball, pose_b=poses[0])
    gjk.shapecast(ball, ball, (5, 0, 0), pose_b=poses[0])


def _rays() -> None:
    scene = tetrahedra()
    mesh = scene["a"].mesh
    for origins in (_ABOVE, [_ABOVE, _ABOVE]):
        mesh.raycast(origins, _DOWN)
        mesh.raycast_all(origins, _DOWN)
        mesh.occluded(origins, _DOWN)
        scene.raycast(origins, _DOWN)
    mesh.raycast(np.tile(_ABOVE, (MIN_COHERENT_RAYS, 1)), _DOWN)
    scene.pick(_ABOVE, _DOWN)


def _points() -> None:
    points = np.random.default_rng(0).random((100_000, 3))  # enough to be sorted into cells
    for mesh in (_tetrahedron(), Mesh(_CORNERS, _FACES[1:])):
        mesh.signed_distance(points)
        mesh.winding_number(points[0])


def _self_intersections() -> None:
    angles = np.linspace(0, 6, 6000)  # enough for fans and for oriented boxes
    rim = np.stack([np.cos(angles), np.sin(angles), np.ones_like(angles)], axis=1)
    cone = Mesh([(0, 0, 0), *rim], [(0, side, side + 1) for side in range(1, len(rim))])
    cone.self_intersections()
    _ = cone.with_vertices(2 * cone.vertices).bvh


def _topology() -> None:
    weld_within(_CORNERS.copy(), 0.1)
    clip_ears(np.array([(0, 0, 0), (2, 0, 0), (1, 0.5, 0), (1, 2, 0)], float), np.array([4]))
    _ = _tetrahedron().degenerate
    measure(_CORNERS, _FACES, np.zeros(len(_FACES), np.int32))


def _boxes() -> None:
    boxes = np.stack([_CORNERS, _CORNERS + 1], axis=1)
    tree: AABBTree[None] = AABBTree()
    tree.insert_many(boxes)
    leaf = tree.insert(boxes[0])
    tree.update(leaf, boxes[1])
    tree.remove(leaf)
    _ = list(tree.overlaps(boxes[0])), list(tree.raycast(_ABOVE, _DOWN)), tree.pairs()
    tree.overlaps_many(boxes)
    tree.raycast_many(_ABOVE, [_DOWN])
    for method in ("tree", "sweep", "grid"):
        overlapping_pairs(boxes, method=method)


def _primitives() -> None:
    origin, x, y, z = _CORNERS
    triangle, box = _CORNERS[1:], [origin, x + y + z]
    geometry.distance_squared(x, y)
    geometry.closest_on_line(x, origin, y)
    geometry.closest_on_segment(x, origin, y)
    geometry.closest_on_plane(x, y, 0)
    geometry.closest_on_sphere(x, y, 1)
    geometry.closest_on_aabb(x, box)
    geometry.closest_on_triangle(origin, triangle)
    geometry.orient2d(origin[:2], x[:2], y[:2])
    geometry.orient3d(origin, x, y, z)
    geometry.triangles_intersect(triangle, triangle)
    geometry.triangle_intersection(triangle, triangle)
    geometry.ray_triangle(origin, x, triangle)
    geometry.line_line(origin, x, y, z)
    geometry.plane_plane(x, 0, y, 0)
    geometry.sphere_sphere(x, 1, y, 1)
    geometry.sphere_aabb(x, 1, box)
    geometry.plane_aabb(x, 0, box)
    geometry.aabb_aabb(box, box)
    geometry.ray_plane(origin, x, x, 1)
    geometry.ray_sphere(origin, x, y, 1)
    geometry.ray_aabb(origin, x, box)
    geometry.interval_on_axis(triangle, x)
    geometry.overlap_on_axis(triangle, triangle, x)
    geometry.separating_axis(triangle, triangle)
    geometry.obb_obb(x + y + z, x + y + z)


# The slowest to compile come first, so that the cores finish at about the same time.
WARM_UPS: dict[str, Callable[[], None]] = {
    function.__name__.removeprefix("_"): function
    for function in (
        _clashes,
        _convex,
        _motion,
        _manager,
        _mesh_and_convex,
        _mesh_pairs,
        _primitives,
        _points,
        _rays,
        _self_intersections,
        _boxes,
        _topology,
        _distances,
        _contacts,
        _shared_regions,
    )
}
