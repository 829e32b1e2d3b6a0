"""Eight 3D vectors at once, as one SIMD register for each coordinate.

`add`, `sub` and `cross` of `vectors.py` work on them too.
"""

from meshclash.kernel.jit import inlined
from meshclash.kernel.lanes import Lanes, maximum, minimum, multiply_add, shuffle, splat
from meshclash.kernel.vectors import Vec3

Vectors = tuple[Lanes, Lanes, Lanes]
Triangles = tuple[Vectors, Vectors, Vectors]


@inlined
def splat3(vector: Vec3) -> Vectors:
    return splat(vector[0]), splat(vector[1]), splat(vector[2])


@inlined
def dots(a: Vectors, b: Vectors) -> Lanes:
    return multiply_add(a[0], b[0], multiply_add(a[1], b[1], a[2] * b[2]))


@inlined
def least_of(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return minimum(minimum(a, b), c)


@inlined
def greatest_of(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return maximum(maximum(a, b), c)


@inlined
def bounds_of(triangles: Triangles) -> tuple[Vectors, Vectors]:
    """Return the lower and upper corners of each triangle's bounding box."""
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = triangles
    low = least_of(ax, bx, cx), least_of(ay, by, cy), least_of(az, bz, cz)
    return low, (greatest_of(ax, bx, cx), greatest_of(ay, by, cy), greatest_of(az, bz, cz))


@inlined
def least_lane(lanes: Lanes) -> Lanes:
    """Return the minimum of the eight lanes, broadcast to every lane."""
    lanes = minimum(lanes, shuffle(lanes, lanes, "45670123"))
    lanes = minimum(lanes, shuffle(lanes, lanes, "23016745"))
    return minimum(lanes, shuffle(lanes, lanes, "10325476"))


@inlined
def greatest_lane(lanes: Lanes) -> Lanes:
    """Return the maximum of the eight lanes, broadcast to every lane."""
    lanes = maximum(lanes, shuffle(lanes, lanes, "45670123"))
    lanes = maximum(lanes, shuffle(lanes, lanes, "23016745"))
    return maximum(lanes, shuffle(lanes, lanes, "10325476"))
