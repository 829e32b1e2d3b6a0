"""Support functions, which return a shape's farthest point along a direction.

They are all that GJK and EPA know of a shape. A kernel gets a shape as the address of its `SHAPE`
record, so one compiled kernel serves every kind.
"""

import math

import numpy as np

from meshclash.convex.support_table import ROW, SupportTable, farthest_point
from meshclash.kernel.arrays import Floats, Record
from meshclash.kernel.instructions import call_at
from meshclash.kernel.jit import inlined, kernel, out_of_line
from meshclash.kernel.memory import array_at, stack_array
from meshclash.kernel.vectors import NOWHERE, ZERO, Vec3, along, load3, magnitude, store3, unit

BOX, CYLINDER, CONE, HULL, CUSTOM, TRIANGLE = range(6)

# A shape is a core of one of the kinds above, grown by a ball. A sphere's core is a box of no size.
SHAPE = np.dtype(
    [
        ("kind", np.int64),
        ("ball_radius", np.float64),
        ("core", np.float64, 3),  # the half extents of a box, cylinder or cone
        ("centre", np.float64, 3),  # the centre and the size of the bounding box
        ("extents", np.float64, 3),
        ("numbers", np.int64),  # the address of a hull's points, or of a custom shape's parameters
        ("count", np.int64),
        ("table", np.int64),  # the address of a hull's `SupportTable.table`
        ("rows", np.int64),
        ("resolution", np.int64),
        ("function", np.int64),  # the address of a custom shape's support function
    ]
)


@inlined
def shape_at(address: int) -> Record:
    return array_at(address, (1,), SHAPE)[0]


@inlined
def local_support(kind: int, address: int, ball_radius: float, direction: Vec3) -> Vec3:
    """Return a support point of the core grown by `ball_radius`. `direction` need not be unit."""
    if kind == TRIANGLE:
        return _triangle_support(direction)
    shape = shape_at(address)
    if kind == HULL:
        points = array_at(shape.numbers, (shape.count, 3), np.float64)
        table = array_at(shape.table, (shape.rows, ROW), np.int32)
        return farthest_point(SupportTable(points, table, shape.resolution), direction)
    if kind == BOX:
        x = math.copysign(shape.core[0], direction[0])
        y = math.copysign(shape.core[1], direction[1])
        z = math.copysign(shape.core[2], direction[2])
        return along((x, y, z), normalised(direction), ball_radius) if ball_radius else (x, y, z)
    if kind == CUSTOM:
        return _custom_support(shape, direction)
    return _revolved_support(shape, direction)


@kernel
def support_each(address: int, directions: Floats, points: Floats) -> None:
    shape = shape_at(address)
    for row in range(len(directions)):
        direction = normalised(load3(directions, row))
        if magnitude(direction) == 0.0:
            direction = (0.0, 0.0, 1.0)
        store3(points, row, local_support(shape.kind, address, shape.ball_radius, direction))


@out_of_line
def normalised(vector: Vec3) -> Vec3:
    """Normalise a vector whose squared length may overflow or underflow."""
    size = magnitude(vector)
    return unit((vector[0] / size, vector[1] / size, vector[2] / size)) if size > 0.0 else ZERO


@inlined
def _triangle_support(direction: Vec3) -> Vec3:
    """Return a support point of (0, 0, 0), (1, 0, 0), (0, 1, 0). A pose makes it any triangle."""
    x, y, _ = direction
    return 1.0 * ((x > 0.0) & (x >= y)), 1.0 * ((y > 0.0) & (y > x)), 0.0


@out_of_line
def _revolved_support(shape: Record, direction: Vec3) -> Vec3:
    radius, half_height = shape.core[0], shape.core[2]
    outward = normalised((direction[0], direction[1], 0.0))
    x, y = radius * outward[0], radius * outward[1]
    if shape.kind == CYLINDER:
        return x, y, math.copysign(half_height, direction[2])
    if 2.0 * half_height * direction[2] > x * direction[0] + y * direction[1]:
        return 0.0, 0.0, half_height
    return x, y, -half_height


@out_of_line
def _custom_support(shape: Record, direction: Vec3) -> Vec3:
    """Call the user's support function. Return NaN if it fails."""
    vector = stack_array(3, np.float64)
    vector[0], vector[1], vector[2] = normalised(direction)
    call_at(shape.function, vector, array_at(shape.numbers, (shape.count,), np.float64))
    if not math.isfinite(vector[0] + vector[1] + vector[2]):
        return NOWHERE
    return vector[0], vector[1], vector[2]
