"""The depth search: find the largest ball that lies in a region of each of two bodies.

A body is a posed solid (`bodies.py`), and a region is a set such as its inside. The free radius of
a point is its distance to the nearer body's boundary. The search maximises the free radius over
the points that are in both regions. That function has many local maxima, so the method is
multi-start local ascent:

1. Try a small ball in the wedge at each contact, a pair of intersecting faces (`seeds.py`).
2. Try small balls on the faces of each body that lie in the other's region (`face_traversal.py`).
   This finds overlaps with no intersecting faces nearby, such as one part inside another.
3. Grow each trial ball that fits to a local maximum (`ascent.py`), and keep the largest.
4. Run one more ascent from the largest ball, to full precision.

The choice of regions (`regions.py`) lets this one search answer every question in `pair.py`:

    first    second     the radius is
    INSIDE   INSIDE     half the thickness of the overlap
    INSIDE   OUTSIDE    how much of the first body's material is outside the second
    ON       INSIDE     how far a surface extends into a solid
    ON       OUTSIDE    how far it sticks out of a solid
    ON       ANYWHERE   how far it strays from another surface (one-sided Hausdorff distance)
    ON       IN_FRONT   how far it extends in front of a sheet; with BEHIND, behind the sheet

With ON, the centre stays on a face of the first body, and only the second's faces limit the ball.
A sheet is a surface that encloses nothing.

Each ball is checked against the faces themselves, so the result is a lower bound. It is too small
when no seed leads to the global maximum. In a mesh with holes a ball can also stick out slightly
where there is no face to stop it (`holes.py`).

Constants in this folder that are marked "heuristic" have no derivation. They trade time against the
chance of missing the largest ball, and `tests/scene/clash/test_classify.py` checks the outcome.
All points and lengths are in world space. Both meshes must have faces and finite vertices.
"""

from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.kernel.jit import kernel
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import NOWHERE, Vec3, load3, store3
from meshclash.scene.clash.depth.ascent import MAX_OBSTACLES, STATE, Ball, Search, ascend
from meshclash.scene.clash.depth.bodies import init_body
from meshclash.scene.clash.depth.chebyshev_centre import OBSTACLE
from meshclash.scene.clash.depth.face_traversal import seed_surface
from meshclash.scene.clash.depth.holes import UNDETECTED_PROTRUSION
from meshclash.scene.clash.depth.regions import ON, has_holes
from meshclash.scene.clash.depth.seeds import can_stop, seed_contact, seed_point

# The last ascent ends when a step would grow the radius by less than this fraction. It is about
# 10,000 float64 roundings, so that the ascent does not chase rounding error.
_FINAL_PRECISION = 1e-12

# Stepping by a large prime, modulo the count, visits each contact once and in scattered order.
# A large ball is then found early, and it lets most of the later seeds be rejected quickly.
_CONTACT_STRIDE = 2**31 - 1


@kernel
def largest_ball(
    bodies: Records,
    regions: tuple[int, int],
    pairs: Ints,
    points: Floats,
    starts: Floats,
    seed_faces: bool,
    min_radius: float,
    stop_radius: float,
    body_size: float,
) -> tuple[float, Vec3]:
    """Return the radius and centre of the largest ball found. The radius is 0 if there is none.

    `bodies` holds two `BODY` records, which are written to. `pairs`, (n, 2), lists their
    intersecting faces, and `points`, (n, 3), has a common point of each pair. `starts`, (k, 3), are
    more points to try. Step 2 is skipped unless `seed_faces` is set. The last three arguments are
    described in `Search`.
    """
    state = stack_array(1, STATE)[0]
    state.radius, state.face, state.futile_ascents, state.cap_count = 0.0, 0, 0, 0
    store3(state.centre, 0, NOWHERE)
    for index in range(2):
        init_body(bodies[index], regions[index])
    obstacles = stack_array(MAX_OBSTACLES, OBSTACLE)
    search = Search(bodies, min_radius, stop_radius, body_size, obstacles, state)

    for step in range(len(pairs)):
        if not can_stop(search):
            row = step * _CONTACT_STRIDE % len(pairs)
            seed_contact(search, pairs[row, 0], pairs[row, 1], load3(points, row))
    for row in range(len(starts)):
        seed_point(search, load3(starts, row))

    # A centre that must stay on the first surface cannot start from a face of the second.
    surfaces = 1 if regions[0] == ON else 2
    for index in range(surfaces if seed_faces else 0):
        state.futile_ascents = 0
        seed_surface(search, index)

    if 0.0 < state.radius <= stop_radius:
        ascend(search, Ball(load3(state.centre, 0), state.radius, state.face), _FINAL_PRECISION)
    is_open = has_holes(bodies[0]) or has_holes(bodies[1])
    return state.radius * (1.0 - UNDETECTED_PROTRUSION if is_open else 1.0), load3(state.centre, 0)
