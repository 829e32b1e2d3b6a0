"""Find the clashes of a whole scene.

The broad phase takes candidate pairs from the scene's AABB tree. The pairs that the cache does not
have are then classified in parallel, by their surfaces (`classify.py`) or hulls (`hulls.py`).
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Ints
from meshclash.kernel.threads import run_each
from meshclash.mesh.mesh import Mesh
from meshclash.scene.clash.classify import SurfaceClassifier
from meshclash.scene.clash.hulls import HullClassifier
from meshclash.scene.clash.result import Clash, worst_first
from meshclash.scene.clash.selection import Selection
from meshclash.scene.clash.tolerances import PartScale, default_tolerance, scales_of
from meshclash.scene.clash.verdict import ClashData, ClashOptions
from meshclash.scene.index import PartIndex, world_boxes

_Instance = tuple[Mesh, bytes]  # a mesh, and the bytes of a pose


class _CacheKey(NamedTuple):
    """Everything that the classification of a pair depends on."""

    a: _Instance
    b: _Instance
    options: ClashOptions


_Results = dict[_CacheKey, ClashData | None]


class ClashCache:
    """The classified pairs of recent searches. Copies of a scene share it, even across threads.

    Its keys are meshes and poses rather than names, so a change to a scene cannot make it stale.
    """

    def __init__(self) -> None:
        self._results: _Results = {}

    def retain(self, instances: Collection[_Instance], options: ClashOptions) -> _Results:
        """Drop the results for other instances or options. Return the rest, to be added to."""
        self._results = results = {
            key: data
            for key, data in self._results.copy().items()  # another thread may be adding to it
            if key.options == options and key.a in instances and key.b in instances
        }
        return results


def find_clashes(
    index: PartIndex,
    cache: ClashCache,
    options: ClashOptions,
    selection: Selection,
    ignored: Collection[frozenset[str]],
) -> list[Clash]:
    """Return the clashes among the selected pairs of parts, worst first."""
    parts = list(index.table.parts)
    instances = [(part.mesh, part.pose.tobytes()) for part in parts]
    scales = scales_of(parts)
    pairs = _candidate_pairs(index, scales, options)
    keys = {
        (a, b): _CacheKey(instances[a], instances[b], options)
        for a, b in pairs[selection.includes(pairs)].tolist()
        if frozenset((parts[a].name, parts[b].name)) not in ignored
    }
    results = cache.retain(set(instances), options)
    pending = {key: pair for pair, key in keys.items() if key not in results}
    involved, rows = np.unique(np.array([*pending.values()], np.int64), return_inverse=True)
    classifier = (HullClassifier if options.hull else SurfaceClassifier)(
        [(parts[row], scales[row]) for row in involved.tolist()], rows.reshape(-1, 2), options
    )

    def classify(item: tuple[int, _CacheKey]) -> None:
        results[item[1]] = classifier(item[0])

    run_each(classify, list(enumerate(pending)))
    classified = ((a, b, results[key]) for (a, b), key in keys.items())
    clashes = [Clash(parts[a], parts[b], data, options) for a, b, data in classified if data]
    return sorted(clashes, key=worst_first)


def _candidate_pairs(index: PartIndex, scales: list[PartScale], options: ClashOptions) -> Ints:
    """Return the pairs of parts whose boxes are within the tolerance or the clearance, (k, 2).

    A pair is two rows of the part table. The pairs are sorted, and omit parts without faces.
    Each box is grown by the tolerance that its part would have with itself. That misses no pair,
    since a pair's tolerance is at most the greater of those two.
    """
    table = index.table
    tolerances = [
        (default_tolerance(scale, scale) if options.tolerance is None else options.tolerance)
        + 2 * scale.noise
        for scale in scales
    ]
    margins = np.maximum(tolerances, options.clearance).reshape(-1, 1, 1) * [[-1], [1]]
    found = index.tree.overlaps_many(world_boxes(table.parts) + margins)
    a, b = np.sort([found[:, 0], table.rows_of(found[:, 1])], axis=0)
    has_faces = np.array([len(part.mesh.faces) > 0 for part in table.parts], np.bool_)
    keys = np.unique((a * len(scales) + b)[(a != b) & has_faces[a] & has_faces[b]])
    return np.column_stack(np.divmod(keys, len(scales)))
