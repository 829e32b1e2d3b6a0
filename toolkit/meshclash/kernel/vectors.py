"""Vectors as tuples, which compile to registers."""

import math
from typing import TypeVar

from meshclash.kernel.arrays import Floats
from meshclash.kernel.jit import inlined

Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Triangle = tuple[Vec3, Vec3, Vec3]
_Item = TypeVar("_Item")

ZERO = (0.0, 0.0, 0.0)
NOWHERE = (math.nan, math.nan, math.nan)


@inlined
def rotated(items: tuple[_Item, _Item, _Item], first: int) -> tuple[_Item, _Item, _Item]:
    """Return a triangle's corners, or a vector's coordinates, starting from another one."""
    a, b, c = items
    return (a, b, c) if first == 0 else (b, c, a) if first == 1 else (c, a, b)


@inlined
def add(a: Vec3, b: Vec3) -> Vec3:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def sub(a: Vec3, b: Vec3) -> Vec3:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scaled(a: Vec3, factor: float) -> Vec3:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def negated(a: Vec3) -> Vec3:
    return -a[0], -a[1], -a[2]


@inlined
def along(origin: Vec3, direction: Vec3, t: float) -> Vec3:
    """Return `origin + t * direction`."""
    return add(origin, scaled(direction, t))


@inlined
def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def length(a: Vec3) -> float:
    return math.sqrt(dot(a, a))


@inlined
def unit(a: Vec3) -> Vec3:
    """Normalise a vector. The zero vector stays zero."""
    size = length(a)
    return scaled(a, 1.0 / size) if size > 0.0 else ZERO


@inlined
def absolute(a: Vec3) -> Vec3:
    return abs(a[0]), abs(a[1]), abs(a[2])


@inlined
def lesser(a: float, b: float) -> float:
    """Return the minimum in one instruction, or `b` if either is NaN."""
    return a if a < b else b


@inlined
def greater(a: float, b: float) -> float:
    """Return the maximum in one instruction, or `b` if either is NaN."""
    return a if a > b else b


@inlined
def lowest(a: Vec3, b: Vec3) -> Vec3:
    return lesser(a[0], b[0]), lesser(a[1], b[1]), lesser(a[2], b[2])


@inlined
def highest(a: Vec3, b: Vec3) -> Vec3:
    return greater(a[0], b[0]), greater(a[1], b[1]), greater(a[2], b[2])


@inlined
def magnitude(a: Vec3) -> float:
    """Return the largest absolute coordinate, which is the infinity norm."""
    return greater(greater(abs(a[0]), abs(a[1])), abs(a[2]))


@inlined
def row_of(stack: Floats, index: int) -> int:
    """Return the row that holds query `index` in a stack from `arguments.broadcast`."""
    return index if stack.shape[0] > 1 else 0


@inlined
def load3(array: Floats, row: int) -> Vec3:
    return array[row, 0], array[row, 1], array[row, 2]


@inlined
def store3(array: Floats, row: int, a: Vec3) -> None:
    array[row, 0], array[row, 1], array[row, 2] = a
