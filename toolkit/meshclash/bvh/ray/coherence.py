"""Recognise a batch of rays that is a picture, or is otherwise fit for `bundles.py`.

This only chooses the order and the method of tracing. The hits do not depend on it.
"""

import math
from typing import NamedTuple

import numpy as np

from meshclash.bvh.ray.upright import Target
from meshclash.kernel.arrays import Floats, Indices, Ints

# Rays are neighbours within this many times the side of a typical face, which is taken to be
# 1 / sqrt(faces) in local space. Farther apart, they share too few nodes for bundles to pay.
_MAX_SPACING = 6.0
_TILE = 4  # a full bundle is a square of this many rays by this many
_SAMPLES = 16
_MIN_ROW, _MAX_ROW = 4 * _TILE, 1 << 13  # rays
MIN_COHERENT_RAYS = 1 << 15  # in a batch, and in each of its chunks


class Coherence(NamedTuple):
    sequence: Indices  # the order in which to trace the rays of a chunk, which is as long
    max_width: float  # of a bundle, in local space


def find_coherence(target: Target, origins: Floats, directions: Floats) -> Coherence | None:
    """Return how to bundle a batch, or None if it is small or most of its rays are far apart.

    If the rays come in rows, strips of a few rows are traced column by column, so that
    consecutive rays form a tile.
    """
    count = max(len(origins), len(directions))
    if count < MIN_COHERENT_RAYS:
        return None
    limit = _MAX_SPACING / math.sqrt(target.handle["face_count"][0] + 1)
    lines = np.broadcast_arrays(origins, directions)
    samples = np.linspace(0, count - 2, _SAMPLES).astype(np.int64)
    if np.count_nonzero(_spacing(target, lines, samples, samples + 1) < limit) <= _SAMPLES // 2:
        return None
    row = _row_length(*lines)
    if not _spacing(target, lines, np.array([0]), np.array([row]))[0] < limit:
        row = 1
    strip = _TILE * row
    strips = np.arange(math.ceil(MIN_COHERENT_RAYS / strip) * strip, dtype=np.int32)
    return Coherence(strips.reshape(-1, _TILE, row).transpose(0, 2, 1).ravel(), _TILE * limit)


def _row_length(origins: Floats, directions: Floats) -> int:
    """Guess where a picture's second row starts: at the later ray that is most like the first."""
    with np.errstate(all="ignore"):
        moved = _lengths(origins[_MIN_ROW:_MAX_ROW] - origins[0])
        turned = _lengths(directions[_MIN_ROW:_MAX_ROW] - directions[0])
        return _MIN_ROW + int((moved + turned).argmin())


def _spacing(target: Target, lines: tuple[Floats, ...], rays: Ints, others: Ints) -> Floats:
    """Estimate how far apart pairs of rays are as they cross the tree, in local space."""
    (origins, directions), scale = lines, target.handle["scale"]
    centre = target.frame[0, :3] @ np.append(target.handle["centre"], 1.0)
    with np.errstate(all="ignore"):
        distance = np.maximum(_lengths(origins[rays] - centre) * scale, 1.0)
        ours, theirs = directions[rays], directions[others]
        turn = _lengths(ours / _lengths(ours)[:, None] - theirs / _lengths(theirs)[:, None])
        spacing: Floats = _lengths(origins[rays] - origins[others]) * scale + turn * distance
    return spacing


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return lengths
