"""The reasons why a verdict cannot be trusted. In each, {a} and {b} stand for the parts' names."""

from meshclash.scene.clash.tolerances import Tolerances
from meshclash.scene.clash.verdict import ClashData

_AMBIGUOUS = (
    "The mesh of {%s} does not say whether it is solid where {%s} lies, so they may overlap;"
    " close its holes and make its faces point outward."
)
AMBIGUOUS_A, AMBIGUOUS_B = _AMBIGUOUS % ("a", "b"), _AMBIGUOUS % ("b", "a")
_TOO_COARSE = (
    "The coordinates of {a} and {b} are rounded too coarsely to judge this pair;"
    " export them nearer to the origin, or with more digits."
)
_CLEARANCE_TOO_FINE = (
    "The clearance is finer than the rounding of the coordinates of {a} and {b},"
    " so it cannot be judged for this pair."
)

# Rounding is too coarse if it can hide an overlap of this share of the smaller part's diagonal.
_MAX_RELATIVE_ROUNDING = 0.01


def with_rounding_caveat(data: ClashData, tolerances: Tolerances) -> ClashData:
    """Add a caveat if the rounding of the coordinates may have decided the kind."""
    rounding = tolerances.rounding
    if max(data.depth, data.gap - tolerances.clearance) > rounding:
        return data
    if data.kind == "touching" and 0 < tolerances.clearance <= rounding + tolerances.noise:
        return data._replace(caveat=_CLEARANCE_TOO_FINE)
    if data.gap > rounding or tolerances.depth > rounding:
        return data
    # With a tolerance from the user that is finer than the rounding, an overlap may be spurious.
    if data.kind == "overlapping" or rounding > _MAX_RELATIVE_ROUNDING * tolerances.diagonal:
        return data._replace(caveat=_TOO_COARSE)
    return data
