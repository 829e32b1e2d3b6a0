"""The slab test of a ray against an axis-aligned box (Kay and Kajiya 1986).

The exit distance is widened by a bound on the rounding error (Ize 2013), so there is no false miss.
Division by zero must give an infinity or a NaN, as it does in compiled code.
"""

import math

from meshclash.kernel.jit import inlined
from meshclash.kernel.vectors import Vec3, greater, lesser

# The entry and the exit each take one subtraction and one division, and widening takes one
# multiplication. Those 5 roundings of 2**-53 are covered by 2**-50, which is 8 of them.
_WIDEN = 1.0 + 2.0**-50
# A subnormal quotient has an absolute error instead, which is far below the least normal float.
_UNDERFLOW = 2.0**-1022


@inlined
def slab_span(low: float, high: float, origin: float, direction: float) -> tuple[float, float]:
    """Return the t range between two parallel planes. An end is NaN for a ray in that plane."""
    step = direction + 0.0  # -0.0 becomes 0.0
    near, far = (high, low) if step < 0.0 else (low, high)
    return (near - origin) / step, (far - origin) / step


@inlined
def box_span(low: Vec3, high: Vec3, origin: Vec3, direction: Vec3) -> tuple[float, float]:
    """Return the t, at least 0, of the ray's last entry into a slab, and of its first exit."""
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
    """Return the t at which a castable ray enters the box: 0 from inside, and inf on a miss.

    A box that the ray touches by `t_max` in real arithmetic is never missed. One that the ray
    passes within a few roundings may be hit.
    """
    entry, leave = box_span(low, high, origin, direction)
    return entry if entry <= lesser(leave, t_max) * _WIDEN + _UNDERFLOW else math.inf
