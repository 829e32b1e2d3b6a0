"""Vectors and triangles stored a column each, so that the compiler can vectorise a loop over them.

An array has three rows for vectors, or nine for triangles.
"""

from meshclash.kernel.arrays import Floats
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.vectors import Triangle, Vec3

COLUMNS = 8  # enough to fill any CPU's registers


@inlined
def load_vector(rows: Floats, column: int) -> Vec3:
    return _load(rows, 0, column)


@inlined
def store_vector(rows: Floats, column: int, vector: Vec3) -> None:
    _store(rows, 0, column, vector)


@inlined
def load_triangle(rows: Floats, column: int) -> Triangle:
    return _load(rows, 0, column), _load(rows, 3, column), _load(rows, 6, column)


@inlined
def store_triangle(rows: Floats, column: int, triangle: Triangle) -> None:
    _store(rows, 0, column, triangle[0])
    _store(rows, 3, column, triangle[1])
    _store(rows, 6, column, triangle[2])


@inlined
def _load(rows: Floats, x: int, column: int) -> Vec3:
    i = unsigned(column)
    return rows[x, i], rows[x + 1, i], rows[x + 2, i]


@inlined
def _store(rows: Floats, x: int, column: int, vector: Vec3) -> None:
    i = unsigned(column)
    rows[x, i], rows[x + 1, i], rows[x + 2, i] = vector
