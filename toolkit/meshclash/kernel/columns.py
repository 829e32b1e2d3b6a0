"""Vectors and triangles in structure-of-arrays layout, so that LLVM can vectorise loops over them.

Each item is one column of an array, which has three rows for vectors and nine for triangles.
"""

from meshclash.kernel.arrays import Floats
from meshclash.kernel.instructions import unsigned
from meshclash.kernel.jit import inlined
from meshclash.kernel.vectors import Triangle, Vec3

COLUMNS = 8  # eight float64s fill the widest SIMD register, that of AVX-512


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
def _load(rows: Floats, first_row: int, column: int) -> Vec3:
    i = unsigned(column)
    return rows[first_row, i], rows[first_row + 1, i], rows[first_row + 2, i]


@inlined
def _store(rows: Floats, first_row: int, column: int, vector: Vec3) -> None:
    i = unsigned(column)
    rows[first_row, i], rows[first_row + 1, i], rows[first_row + 2, i] = vector
