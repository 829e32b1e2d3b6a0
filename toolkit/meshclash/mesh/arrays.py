"""Checking and copying the arrays that a mesh is made from."""

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.layout import F32_ROUNDOFF, MAX_FACES
from meshclash.errors import ArgumentError
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.arguments import as_floats
from meshclash.kernel.arrays import Floats, Indices, read_only
from meshclash.kernel.threads import run_chunks

_CHUNK = 1 << 15
_INT32_MAX = np.iinfo(np.int32).max


def as_vertices(vertices: ArrayLike, count: int | None = None) -> Floats:
    return _as_rows(vertices, "vertices", (3,), count)


def as_faces(faces: ArrayLike, vertex_count: int) -> Indices:
    array = _whole_numbers(faces, "faces")
    if array.shape == (0,):
        array = array.reshape(0, 3)
    if array.shape[1:] != (3,):
        raise ArgumentError(f"faces must have shape (n, 3), not {array.shape}")
    if len(array) >= MAX_FACES:
        raise ArgumentError(f"faces has {len(array):,} rows; a mesh has fewer than {MAX_FACES:,}")
    return _as_indices(array, "faces", 0, vertex_count, f"there are {vertex_count} vertices")


def as_attribute(values: ArrayLike | None, name: str, width: int, count: int) -> Floats | None:
    """Check an optional array that has a row for each of `count` vertices."""
    return None if values is None else read_only(_as_rows(values, name, (width,), count))


def as_colors(colors: ArrayLike | None, count: int) -> Floats | None:
    """Convert RGB or RGBA colours to RGBA from 0 to 1. Integer channels run from 0 to 255."""
    if colors is None:
        return None
    given, rgba = _as_rows(colors, "colors", (3, 4), count), np.ones((count, 4))
    rgba[:, : given.shape[1]] = given / 255 if np.asarray(colors).dtype.kind in "iu" else given
    return read_only(rgba)


def as_face_materials(values: ArrayLike, count: int, materials: int) -> Indices:
    array = _per_face(values, "face_material", count)
    fault = f"there are {materials} materials"
    return read_only(_as_indices(array, "face_material", -1, max(materials, 1), fault))


def as_source_faces(values: ArrayLike, count: int) -> Indices:
    array = _per_face(values, "source_face", count)
    return read_only(_as_indices(array, "source_face", 0, _INT32_MAX, "it must be a face's number"))


def storage_precision(vertices: Floats, bounds: Floats) -> float:
    """Return how far the narrowest float type that holds the vertices rounds a point in the box."""
    with np.errstate(over="ignore"):
        is_float32 = np.array_equal(vertices.astype(np.float32), vertices, equal_nan=True)
    radius = float(np.hypot.reduce(np.abs(bounds).max(axis=0)))
    return float(F32_ROUNDOFF if is_float32 else EPSILON) * radius


def _as_rows(values: ArrayLike, name: str, widths: tuple[int, ...], count: int | None) -> Floats:
    array = as_floats(values, name)
    if array.shape == (0,):
        array = array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths or count not in (None, len(array)):
        shapes = " or ".join(f"({'n' if count is None else count}, {width})" for width in widths)
        raise ArgumentError(f"{name} must have shape {shapes}, not {array.shape}")
    return _copied(array) if array is values else array


def _copied(rows: Floats) -> Floats:
    """Copy on all threads, since a large array's new pages take long to fault in."""
    copy = np.empty_like(rows)
    run_chunks(lambda first, last: np.copyto(copy[first:last], rows[first:last]), len(rows), _CHUNK)
    return copy


def _per_face(values: ArrayLike, name: str, count: int) -> Indices:
    array = _whole_numbers(values, name)
    if array.shape != (count,):
        raise ArgumentError(f"{name} must have shape ({count},), not {array.shape}")
    return array


def _whole_numbers(values: ArrayLike, name: str) -> Indices:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        return np.asarray(values)
    array = as_floats(values, name)
    if not (np.abs(array) <= 2.0**53).all() or (array % 1).any():
        raise ArgumentError(f"{name} must be whole numbers")
    return array.astype(np.int64)


def _as_indices(array: Indices, name: str, low: int, stop: int, fault: str) -> Indices:
    """Copy an array to int32, and refuse any value outside `low <= value < stop`."""
    indices = np.empty(array.shape, np.int32)

    def copy(first: int, last: int) -> bool:
        indices[first:last] = piece = array[first:last]
        return not piece.size or bool(low <= piece.min() <= piece.max() < stop)

    if not all(run_chunks(copy, len(array), _CHUNK)):
        index = np.argwhere((array < low) | (array >= stop))[0]
        raise ArgumentError(
            f"{name}{index.tolist()} is {array[tuple(index)]}, out of range: {fault}"
        )
    return indices
