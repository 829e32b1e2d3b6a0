"""Find out whether a camera outside a model can see the back of a face."""

from typing import NamedTuple

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Bools, Floats
from meshclash.builtin.rules._triangles import dots, lengths, normalised

# Seven directions round the Z axis: the axis itself, and six that are 50 degrees from it. Their
# turns are uneven so that they avoid the planes of a model that follows the axes.
_TILT, _TURNS = np.radians(50), np.radians(np.arange(6) * 60 + 17)
_VIEWS = np.array(
    [
        (0, 0, 1),
        *zip(*np.sin(_TILT) * np.array([np.cos(_TURNS), np.sin(_TURNS)]), [np.cos(_TILT)] * 6),
    ]
)
_LOWEST_VIEW = np.sin(np.radians(-10))  # A camera at ground level looks up at a model this much.
_AT_POINT = 1e-6  # A ray that ends within this share of its length of a point ends there.


class Views(NamedTuple):
    """For each point, the share of the views towards it that end in each way."""

    passing: Floats
    """The view gets past the point."""
    on_a_back: Floats
    """The view ends on the back of a face, at the point or past it."""


def up_vector(scene: "mc.Scene") -> Floats:
    """Return the scene's up direction. Without one it is Y, as in most engines and in glTF."""
    up: Floats = np.eye(3)["xyz".index(scene.up or "y")]
    return up


def look_at(
    scene: "mc.Scene", points: Floats, outward: Floats, from_below: Bools | bool = False
) -> Views:
    """Cast rays at each point.

    The views come from outside the scene, from round the unit vectors `outward`. Those from under
    the ground count only for the points that `from_below` marks.
    """
    side = normalised(np.cross(outward, np.eye(3)[np.abs(outward).argmin(axis=1)]))
    views = _VIEWS @ np.stack([side, np.cross(outward, side), outward], axis=1)
    allowed = (views @ up_vector(scene) > _LOWEST_VIEW) | np.reshape(from_below, (-1, 1))
    row, views = np.nonzero(allowed)[0], views[allowed]
    reach = 2 * float(lengths(scene.bounds[1] - scene.bounds[0]))
    hits = scene.raycast(points[row] + reach * views, -views)
    beyond = np.where(hits.hit, hits.t / reach - 1, np.inf)
    is_back = hits.hit & (beyond > -_AT_POINT) & (dots(np.asarray(hits.normal), views) < 0)
    counts = (np.bincount(row, each, len(points)) for each in (beyond > _AT_POINT, is_back))
    return Views(*(each / len(_VIEWS) for each in counts))
