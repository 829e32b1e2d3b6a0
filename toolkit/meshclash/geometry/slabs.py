"""A ray against an axis-aligned box: slabs (Kay and Kajiya 1986), with a margin (Ize 2013)."""

import math

from meshclash.kernel.jit import inlined
from meshclash.kernel.vectors import Vec3, greater, lesser

# Each end of a span is one subtraction and one division, so the two err by 4 roundings in all.
_WIDEN = 1.0 + 2.0**-50
_UNDERFLOW = 2.0**-1022


@inlined
def slab_span(low: float, high: float, origin: float, direction: float) -> tuple[float, float]:
    """When the ray is between two planes. An end is NaN if the ray lies in that plane."""
    step = direction + 0.0  # -0.0 becomes 0.0
    near, far = (high, low) if step < 0.0 else (low, high)
    return (near - origin) / step, (far - origin) / step


@inlined
def box_span(low: Vec3, high: Vec3, origin: Vec3, direction: Vec3) -> tuple[float, float]:
    """The t, not below 0, at which the ray has entered all three slabs, and its first exit."""
    x = slab_span(low[0], high[0], origin[0], direction[0])
    y = slab_span(low[1], high[1], origin[1], direction[1])
    z = slab_span(low[2], high[2], origin[2], direction[2])
    # `greater` and `lesser` drop a NaN in their first argument.
    return (
        greater(x[0], greater(y[0], greater(z[0], 0.0))),
        lesser(x[1], lesser(y[1], lesser(z[1], math.inf))),
    )


@inlined
def box_entry(low: Vec3, high: Vec3, origin: Vec3, direction: Vec3, t_max: float) -> float:
    """The t at which a castable ray enters the box: 0 from inside, inf on a miss.

    It never misses a box that the ray touches by `t_max` in real arithmetic. It may hit one that
    the ray passes within a few roundings.
    """
    entry, leave = box_span(low, high, origin, direction)
    return entry if entry <= lesser(leave, t_max) * _WIDEN + _UNDERFLOW else math.inf
