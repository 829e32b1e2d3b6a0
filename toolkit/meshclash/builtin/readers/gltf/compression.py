"""Decoding meshopt and Draco data, and finding how coarsely each has rounded positions."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from meshclash.builtin.readers._arrays import Array, Floats

# How Draco stores the grid of a quantised attribute. A cell is `range / (2**bits - 1)` wide.
_DRACO_GRID = np.dtype([("origin", "<f4", 3), ("range", "<f4"), ("bits", "u1")])
_MAX_DRACO_BITS = 30
_GRID_SAMPLES = 16
_FLOAT32_MANTISSA_BITS, _GLTFPACK_BITS = 23, 14


class DracoMesh(NamedTuple):
    attributes: dict[int, Array]  # by Draco's unique id
    faces: Array


def decode_meshopt(data: memoryview, count: int, stride: int, mode: str, filter: str) -> memoryview:
    """Return `count` elements of `stride` bytes. Raises `ValueError` if the data is damaged."""
    import meshopt

    if mode != "ATTRIBUTES" and filter != "NONE":  # the binding would ignore the filter
        raise ValueError("only attributes can have a filter")
    decoded = meshopt.decode_gltf_buffer(data, count, stride, mode, filter)
    return decoded.reshape(-1).view(np.uint8).data  # type: ignore[no-any-return]


def exponential_steps(words: Array) -> Floats:
    """Return the coarsest step in each column of 32-bit words under meshopt's exponential filter.

    A word has a signed exponent in its top byte, above a 24-bit mantissa.
    """
    # Encoders give a zero an arbitrary exponent.
    steps = np.where(words & 0xFFFFFF, np.ldexp(1.0, words >> 24), 0)
    coarsest: Floats = steps.max(axis=0, initial=0)
    return coarsest


def gltfpack_float_steps(values: Array) -> Floats:
    """Return the coarsest step in each column of floats whose mantissas gltfpack has shortened."""
    used = int(np.bitwise_or.reduce(values.view("<u4"), axis=None))
    # Round numbers have short mantissas too, so no fewer bits are assumed than gltfpack's default.
    used |= 1 << (_FLOAT32_MANTISSA_BITS - _GLTFPACK_BITS)
    lowest_bit = used & -used
    largest = np.abs(np.where(np.isfinite(values), values, 0)).max(axis=0, initial=0)
    steps: Floats = np.spacing(largest).astype(np.float64) * lowest_bit
    return steps


def decode_draco(data: memoryview) -> DracoMesh:
    import DracoPy

    try:
        mesh = DracoPy.decode(bytes(data))
        return DracoMesh({each["unique_id"]: each["data"] for each in mesh.attributes}, mesh.faces)
    except MemoryError:
        raise
    except Exception:  # each kind of damage has its own exception
        raise ValueError("its Draco data is damaged, and cannot be decoded") from None


def draco_step(data: memoryview, points: Array) -> float:
    """Return the step of the grid that Draco rounded `points` to, or 0 if it kept them as floats.

    DracoPy does not report the grid, and the grid follows entropy-coded data of unknown length. So
    each offset is tried as a grid, and counts only if it reproduces the points bit for bit.
    """
    if points.dtype != np.float32 or not len(points):
        return 0.0
    windows = sliding_window_view(np.frombuffer(data, np.uint8), _DRACO_GRID.itemsize)
    bits = windows[:, -1]
    grids = windows[(bits > 0) & (bits <= _MAX_DRACO_BITS)].view(_DRACO_GRID)[:, 0]
    origins = grids["origin"]
    steps = grids["range"] / (2 ** grids["bits"].astype(np.int64) - 1).astype(np.float32)
    extremes = points[[*points.argmin(axis=0), *points.argmax(axis=0)]]
    for point in (*extremes, *points[:: len(points) // _GRID_SAMPLES + 1]):
        step = steps[:, None].astype(np.float64)
        cells = np.rint((point.astype(np.float64) - origins) / step)
        # The decoder rounds the product to float32, unless its compiler fuses it with the sum.
        unfused = (cells * step).astype(np.float32) + origins
        fused = (cells * step + origins).astype(np.float32)
        fits = ((cells >= 0) & (step > 0) & ((unfused == point) | (fused == point))).all(axis=1)
        origins, steps = origins[fits], steps[fits]
    return float(steps.max(initial=0))
