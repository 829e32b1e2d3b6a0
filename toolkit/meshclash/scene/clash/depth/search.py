"""The largest ball whose centre is in a region of each of two bodies, and that clears their faces.

One search answers each question that a clash raises:

    first    second     the radius is
    INSIDE   INSIDE     half the thickness of the overlap
    INSIDE   OUTSIDE    how much of a cavity the first body fills
    ON       INSIDE     how far a surface reaches into a solid
    ON       OUTSIDE    how far it sticks out of a solid
    ON       ANYWHERE   how far it strays from another surface
    ON       IN_FRONT   how far it reaches to one side of a sheet; BEHIND, to the other

The ball that is found is real, so the radius is never too large. It is the best of many climbs,
each to a local maximum, so it can be too small.
"""

from meshclash.kernel.arrays import Floats, Ints, Records
from meshclash.kernel.jit import kernel
from meshclash.kernel.memory import stack_array
from meshclash.kernel.vectors import NOWHERE, Vec3, load3, store3
from meshclash.scene.clash.depth.ascent import MOST_WALLS, PROGRESS, Ball, Search, climb
from meshclash.scene.clash.depth.bodies import settle
from meshclash.scene.clash.depth.face_traversal import seed_surface
from meshclash.scene.clash.depth.chebyshev_centre import WALL
from meshclash.scene.clash.depth.holes import UNSEEN
from meshclash.scene.clash.depth.regions import ON, has_holes
from meshclash.scene.clash.depth.seeds import is_over, seed_contact

_FINISH = 1e-12
_SCATTER = 2**31 - 1  # a prime: its multiples visit every contact once, and far apart


@kernel
def largest_ball(
    bodies: Records,
    regions: tuple[int, int],
    pairs: Ints,
    points: Floats,
    whole: bool,
    floor: float,
    enough: float,
    span: float,
) -> tuple[float, Vec3]:
    """Its radius and centre; 0 if none was found. `pairs` of faces meet at `points`.

    `bodies` is two `BODY` records, which it writes to. Unless `whole`, it starts from the contacts
    alone. The other arguments are those of `Search`.
    """
    progress = stack_array(1, PROGRESS)[0]
    progress.radius, progress.face, progress.misses, progress.films = 0.0, 0, 0, 0
    store3(progress.centre, 0, NOWHERE)
    for index in range(2):
        settle(bodies[index], regions[index])
    search = Search(bodies, floor, enough, span, stack_array(MOST_WALLS, WALL), progress)
    for turn in range(len(pairs)):
        if not is_over(search):
            row = turn * _SCATTER % len(pairs)
            seed_contact(search, pairs[row, 0], pairs[row, 1], load3(points, row))
    surfaces = 1 if regions[0] == ON else 2
    for host in range(surfaces if whole else 0):
        progress.misses = 0
        seed_surface(search, host)
    if 0.0 < progress.radius <= enough:
        climb(search, Ball(load3(progress.centre, 0), progress.radius, progress.face), _FINISH)
    holed = has_holes(bodies[0]) or has_holes(bodies[1])
    return progress.radius * (1.0 - UNSEEN if holed else 1.0), load3(progress.centre, 0)
