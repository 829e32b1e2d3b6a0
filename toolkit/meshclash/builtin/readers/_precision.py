"""Telling from a file's coordinates how far writing them may have moved a vertex.

A writer prints every number with the same count of decimals (`%.6f`) or of significant digits
(`%g`), and may have held it as float32 before. A sample of the numbers shows which. Short numbers
are another matter: 0.9 is usually just what its author meant. Too coarse a precision hides a real
overlap, so numbers count as exact unless there is evidence that they were rounded.
"""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from meshclash.builtin.readers._arrays import Array, Floats, Ints

_SAMPLE_SIZE = 2048
_TEXT_SAMPLE_SIZE = 4096
# Float64 arithmetic leaves noise in later digits, as in 0.30000000000000004.
_MAX_DIGITS = 14
# No person pads every number to this many decimals, so a format string did.
_MIN_PADDED_DECIMALS = 4
# C's default count of significant digits. No person writes so many either.
_PRINTF_DIGITS = 6
# Rounding leaves any last digit, where a designer's numbers end in few, as 0.25 and 0.75 do.
_MIN_LAST_DIGITS = 5
# Shares of a mesh's diagonal. A fine step still resolves its shape. A negligible one is far below
# the default clash tolerance, so it needs no evidence.
_FINE_STEP, _NEGLIGIBLE_STEP = 1e-3, 1e-6
# Numbers were float32 if the probability that they all fit one by chance is below this.
_MAX_CHANCE = 1e-4
_FLOAT32_ULPS = 2.0**29  # the gap between float32 numbers, in gaps between float64 numbers
_FRACTION = re.compile(rb"\.(\d+)([eE]?)")


@dataclass(frozen=True)
class Rounding:
    """How a file's coordinates were rounded. The defaults describe exact numbers."""

    step: float = 0.0
    """The value of the last digit. If `relative`, it is that of a number from 1 to 10."""
    relative: bool = False
    padded: bool = False
    """Every number shows the same count of digits, and some need all of them."""
    varied: bool = False
    """The last digits look like those that rounding leaves."""
    float32: bool = False
    """The numbers were float32 before they were written."""
    fits_float32: bool = False
    """The numbers are long, and printing the nearest float32 gives each of them back."""

    def precision(self, vertices: Array, faces: Array) -> float:
        """Return how far the rounding may have moved a vertex of one of the file's meshes."""
        if not (self.step or self.float32):
            return 0.0
        largest, diagonal = _extent(vertices)
        steps = [self._step_at(each) for each in largest]
        if not (self.float32 or self._was_rounded(max(steps), diagonal, vertices, faces)):
            return 0.0
        # An earlier rounding to float32 cannot be seen where it is finer than the last digit.
        earlier = [_FLOAT32_ULPS * math.ulp(each) for each in largest]
        earlier = earlier if self.float32 else list(map(min, earlier, steps))
        return math.hypot(*((a + b) / 2 for a, b in zip(steps, earlier)))

    def as_float32(self, vertices: Floats) -> Floats:
        """Return the float32 numbers that these were printed from, or else the numbers as written.

        A format that declares float32 then gives the same vertices as its binary form and as other
        programs do. The numbers stay as written if float32 would lose one of their digits.
        """
        if self.fits_float32:
            largest, diagonal = _extent(vertices)
            if _FLOAT32_ULPS * math.ulp(max(largest)) / 2 <= _NEGLIGIBLE_STEP * diagonal:
                return vertices.astype(np.float32).astype(np.float64)
        return vertices

    def _step_at(self, magnitude: float) -> float:
        scale = 10.0 ** math.floor(math.log10(magnitude or 1e-300)) if self.relative else 1
        return max(self.step * scale, math.ulp(magnitude))

    def _was_rounded(self, step: float, diagonal: float, vertices: Array, faces: Array) -> bool:
        fine = step <= _FINE_STEP * diagonal
        if step <= _NEGLIGIBLE_STEP * diagonal or (fine and self.padded):
            return True
        return (fine or self.padded) and self.varied and _has_oblique_face(vertices, faces)


def detect_rounding(coordinates: Array, text: bytes | memoryview = b"") -> Rounding:
    """Work out how coordinates were rounded. `text`, or its start, shows their trailing zeros."""
    sample = _sample(coordinates)
    if not len(sample):
        return Rounding()
    digits, places, last_digits = _decimal_forms(sample)
    fits = bool(digits.max() >= _PRINTF_DIGITS) and _fit_float32(sample, places)
    exact = Rounding(float32=fits and _is_no_chance(sample, places), fits_float32=fits)
    if places.min() >= 0:
        return exact
    if digits.max() == _MAX_DIGITS:
        return replace(exact, step=math.ulp(1), relative=True)

    longest, finest = digits == digits.max(), places == places.min()
    shown, is_scientific = _shown_decimals(text)
    # Nine in ten rounded numbers use their last digit, so the true format has the most that do.
    relative = is_scientific or bool(shown < -places.min() and longest.sum() > finest.sum())
    needed = int(digits.max() - 1 if relative else -places.min())
    if shown > needed and needed < _PRINTF_DIGITS - 1:
        return exact  # short numbers with trailing zeros, as in 1.250000
    return replace(
        exact,
        step=10.0**-needed,
        relative=relative,
        padded=shown == needed >= _MIN_PADDED_DECIMALS,
        varied=len(set(last_digits[longest if relative else finest])) >= _MIN_LAST_DIGITS,
    )


def stored_precision(vertices: Array) -> float:
    """Return the precision of the coordinates of a binary file, from their type."""
    if vertices.dtype.kind != "f":
        return 0.0
    (largest, _), kind = _extent(vertices), vertices.dtype
    if kind.itemsize == 8:  # a converter may have widened float32 numbers
        sample = _sample(vertices)
        if np.all(sample.astype(np.float32) == sample) and detect_rounding(sample).float32:
            kind = np.dtype(np.float32)
    return math.hypot(*largest) * float(np.finfo(kind).eps) / 2


def _sample(coordinates: Array) -> Floats:
    """Return some of the distinct magnitudes, in ascending order, without zero or extreme ones."""
    rows = coordinates[:: len(coordinates) // _SAMPLE_SIZE + 1]
    magnitudes = np.unique(np.abs(rows, dtype=np.float64))
    return magnitudes[(magnitudes > 1e-100) & (magnitudes < 1e100)]


def _shown_decimals(text: bytes | memoryview) -> tuple[int, bool]:
    """Return the fewest digits that follow a point, and whether every number has an exponent."""
    fractions = _FRACTION.findall(text[:_TEXT_SAMPLE_SIZE])[:-1]  # the last may be cut
    if not fractions:
        return 0, False
    return min(len(digits) for digits, _ in fractions), all(mark for _, mark in fractions)


def _decimal_forms(magnitudes: Floats) -> tuple[Ints, Ints, Ints]:
    """Return each number's count of significant digits, and the place and value of the last one.

    For 12.34 they are 4, -2 and 4.
    """
    exponents = np.floor(np.log10(magnitudes)).astype(np.int64)
    mantissas = np.rint(magnitudes * 10.0 ** (_MAX_DIGITS - 1 - exponents)).astype(np.int64)
    zeros = (mantissas[:, None] % 10 ** np.arange(1, _MAX_DIGITS) == 0).sum(axis=1)
    digits = _MAX_DIGITS - zeros
    return digits, exponents - digits + 1, mantissas // 10**zeros % 10


def _fit_float32(magnitudes: Floats, places: Ints) -> bool:
    """Return whether printing the nearest float32 to the same place gives each number back."""
    errors = np.abs(magnitudes.astype(np.float32) - magnitudes)
    return bool(np.all(errors <= 10.0**places / 2 + np.spacing(magnitudes)))


def _is_no_chance(magnitudes: Floats, places: Ints) -> bool:
    """Return whether numbers that fit float32 do so in digits too fine for that to be chance."""
    # A short binary fraction, such as 5000000.5, is a float32 without ever having been rounded.
    is_round = (magnitudes.astype(np.float32) == magnitudes) & (places > -4)
    chances = np.minimum(10.0**places / (_FLOAT32_ULPS * np.spacing(magnitudes)), 1)[~is_round]
    return bool(chances.prod() < _MAX_CHANCE)


def _extent(vertices: Array) -> tuple[list[float], float]:
    """Return the finite vertices' largest magnitude on each axis, and their box's diagonal."""
    if not np.isfinite(vertices).all():
        vertices = vertices[np.isfinite(vertices).all(axis=1)]
    if not len(vertices):
        return [0.0] * 3, 0.0
    axes = np.ascontiguousarray(vertices.T)  # NumPy reduces along a row much faster
    low, high = axes.min(axis=1).tolist(), axes.max(axis=1).tolist()
    return [max(-a, b) for a, b in zip(low, high)], math.dist(low, high)


def _has_oblique_face(vertices: Array, faces: Array) -> bool:
    """Return whether a face is not perpendicular to an axis.

    Rounding keeps the order of numbers, so it cannot make axis-aligned shapes overlap.
    """
    for some in (faces[:_SAMPLE_SIZE], faces[_SAMPLE_SIZE:]):
        a, b, c = vertices[some.T]
        if ((a != b) | (a != c)).all(axis=1).any():
            return True
    return False
