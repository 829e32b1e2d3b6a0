"""The least distance between a mechanism's pairs: at given configurations, and along a path.

Along a path, measured distances bound the minimum from above. The search for a first contact, run
with a clearance, either proves a lower bound or finds a time at which the distance is less. The two
bounds are brought together until they agree to the accuracy that was asked for.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from meshclash.kernel.arrays import Floats, Ints, Record, Records
from meshclash.kernel.results import FloatOrArray, Frozen, StrOrArray, in_kind, vectors_in_kind
from meshclash.mesh.pair.queries import distance
from meshclash.motion.first_contact import PairNames, part_names
from meshclash.motion.kinematics import identities, moved_poses
from meshclash.motion.mechanism import Mechanism
from meshclash.motion.paths import Paths, find_first_contacts

CLEARANCE = np.dtype(
    [
        ("distance", np.float64),
        ("point_a", np.float64, 3),
        ("point_b", np.float64, 3),
        ("pair", np.int64),
    ]
)
_NO_PAIR = np.array((math.inf, (math.nan,) * 3, (math.nan,) * 3, -1), CLEARANCE)

_PAIRS_IN_CHUNK = 1 << 18  # pairs times configurations
_RELATIVE_ACCURACY = 1e-3
_SAMPLES = 17  # they only give the first upper bound
_FLAT = 1e-7  # distances that agree to this share end the search for a local minimum
_ZOOMS = 8  # each narrows the search for a local minimum to a quarter


class Clearances(Frozen):
    """The nearest pair at a configuration. For a stack, each field has the stack's axes."""

    _rows: Records
    _names: PairNames
    _shape: tuple[int, ...]

    def __init__(self, rows: Records, names: PairNames, shape: tuple[int, ...]) -> None:
        vars(self).update(_rows=rows, _names=names, _shape=shape)

    @property
    def distance(self) -> FloatOrArray:
        """0 if a pair collides, and infinite if there are no pairs."""
        return cast(FloatOrArray, in_kind(self._rows["distance"], self._shape))

    @property
    def a(self) -> StrOrArray:
        """The name of the pair's first part; `None` if there are no pairs."""
        return part_names(self._names, 0, self._rows["pair"], self._shape)

    @property
    def b(self) -> StrOrArray:
        return part_names(self._names, 1, self._rows["pair"], self._shape)

    @property
    def point_a(self) -> Floats:
        """The closest point of `a`, in world space."""
        return vectors_in_kind(self._rows["point_a"], self._shape)

    @property
    def point_b(self) -> Floats:
        return vectors_in_kind(self._rows["point_b"], self._shape)

    def __repr__(self) -> str:
        return f"Clearances(distance={self.distance!r}, a={self.a!r}, b={self.b!r})"


@dataclass(frozen=True, eq=False)
class LeastClearance:
    """The closest approach along a path, among the pairs that are apart at its start.

    At the time `t`, the parts `a` and `b` are `distance` apart, between `point_a` and `point_b`. No
    pair ever comes closer than `lower_bound`. If a pair comes into contact, both lengths are 0, and
    `t` is the time of the first contact. With no pairs, they and `t` are infinite.
    """

    distance: float
    lower_bound: float
    t: float
    a: str | None
    b: str | None
    point_a: Floats
    point_b: Floats


class _Approach(NamedTuple):
    distance: float
    t: float
    row: Record  # a `CLEARANCE`
    spread: float  # how much greater the distance is at the worst of the times that were tried


def find_clearances(mechanism: Mechanism, configurations: Floats) -> Records:
    """Return the `CLEARANCE` at each configuration."""
    nearest = np.full(len(configurations), _NO_PAIR)
    chunk = _PAIRS_IN_CHUNK // (len(mechanism.pairs) + 1) + 1
    for start in range(0, len(nearest) if len(mechanism.pairs) else 0, chunk):
        rows = slice(start, start + chunk)
        _measure_pairs(mechanism, configurations[rows], nearest[rows])
    return nearest


def _measure_pairs(mechanism: Mechanism, configurations: Floats, nearest: Records) -> None:
    """Fill `nearest`. A pair is measured only where its balls are nearer than the best so far."""
    gaps = _ball_gaps(mechanism, configurations)
    for pair in np.argsort(gaps.mean(axis=0), kind="stable"):
        best = nearest["distance"]
        if not len(rows := np.flatnonzero((gaps[:, pair] < best) & (best > 0))):
            continue
        a, b = (mechanism.meshes[body] for body in mechanism.pairs[pair])
        pose_a, pose_b = mechanism.poses_at(configurations[rows], mechanism.pairs[pair])
        found = distance(a, b, pose_a, pose_b, max_distance=float(best[rows].max()))
        closer = found.distance < best[rows]
        nearest["pair"][rows[closer]] = pair
        for field in ("distance", "point_a", "point_b"):
            nearest[field][rows[closer]] = getattr(found, field)[closer]


def _ball_gaps(mechanism: Mechanism, configurations: Floats) -> Floats:
    """Return the distance between the two bounding balls of each pair, (n, k)."""
    balls, (a, b) = mechanism.boundings, mechanism.pairs.T
    frames = identities(len(balls))
    frames[:, :3, 3] = balls["centre"]
    centres = moved_poses(mechanism.links, mechanism.carriers, frames, configurations)[..., :3, 3]
    between = np.hypot.reduce(centres[:, a] - centres[:, b], axis=-1)
    return np.asarray(between - balls["radius"][a] - balls["radius"][b])


def find_least_clearance(
    mechanism: Mechanism, path: Paths, tolerances: Floats, accuracy: float | None, names: PairNames
) -> LeastClearance:
    """Find the closest approach along one path. `accuracy` is as in `Scene.least_clearance`."""
    (contact,), (meeting,) = find_first_contacts(mechanism, path, 0.0, tolerances)
    if contact["pair"] >= 0:
        (a, b), point = names[int(contact["pair"])], contact["point"]
        return LeastClearance(0.0, 0.0, float(contact["t"]), a, b, point, point)
    kept = np.flatnonzero(~meeting)
    apart, tolerances = mechanism.with_pairs(kept), tolerances[kept]
    best = _nearest_among(mechanism, path, kept, np.linspace(0, 1, _SAMPLES))
    if best.row["pair"] < 0:
        nowhere = best.row["point_a"]
        return LeastClearance(math.inf, math.inf, math.inf, None, None, nowhere, nowhere)
    best, lower, bisect = _local_minimum(mechanism, path, best.row["pair"], best.t), 0.0, False
    while True:
        default = max(_RELATIVE_ACCURACY * best.distance, tolerances.max())
        wanted = default if accuracy is None else accuracy
        if best.distance - lower <= (wanted := max(wanted, 8 * contact["accuracy"])):
            break
        # The best so far is usually the minimum. After a failure to prove it, bisect once, so that
        # a long series of ever closer approaches takes only a few rounds.
        level = (lower + best.distance) / 2 if bisect else best.distance - wanted / 2
        (contact,), _ = find_first_contacts(apart, path, level, tolerances)
        if contact["pair"] < 0:
            lower, bisect = max(lower, float(level - 2 * contact["accuracy"])), False
        else:
            best = _local_minimum(mechanism, path, kept[contact["pair"]], contact["t"])
            bisect = not bisect
    (a, b), points = names[int(best.row["pair"])], (best.row["point_a"], best.row["point_b"])
    return LeastClearance(best.distance, lower, best.t, a, b, *points)


def _local_minimum(mechanism: Mechanism, path: Paths, pair: int, t: float) -> _Approach:
    """Look near `t` for a time at which one pair is closer. The result is never further apart."""
    for zoom in range(_ZOOMS):
        times = np.unique((t + np.linspace(-1, 1, 9) / (_SAMPLES - 1) / 4**zoom).clip(0, 1))
        best = _nearest_among(mechanism, path, np.array([pair]), times)
        if best.spread <= _FLAT * best.distance:
            break
        t = best.t
    return best


def _nearest_among(mechanism: Mechanism, path: Paths, pairs: Ints, times: Floats) -> _Approach:
    configurations = path.starts + times[:, None] * (path.ends - path.starts)
    rows = find_clearances(mechanism.with_pairs(pairs), configurations)
    row = rows[index := np.argmin(rows["distance"])]
    if row["pair"] >= 0:
        row["pair"] = pairs[row["pair"]]
    least, greatest = float(row["distance"]), float(rows["distance"].max())
    return _Approach(least, float(times[index]), row, greatest - least)
