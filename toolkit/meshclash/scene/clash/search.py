"""The clashes of a whole scene: which pairs to judge, and which have been judged before."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from meshclash.kernel.arrays import Ints
from meshclash.kernel.threads import run_each
from meshclash.mesh.mesh import Mesh
from meshclash.scene.clash.classify import SurfaceJudge
from meshclash.scene.clash.hulls import HullJudge
from meshclash.scene.clash.result import Clash, ClashData, ClashOptions, worst_first
from meshclash.scene.clash.selection import Selection
from meshclash.scene.clash.tolerances import Size, default_tolerance, sizes_of
from meshclash.scene.index import PartIndex, world_boxes

Place = tuple[Mesh, bytes]


class _Case(NamedTuple):
    """All that a verdict depends on."""

    a: Place
    b: Place
    terms: ClashOptions


class ClashCache:
    """The verdicts of the last searches. Copies of a scene share it, on any threads.

    It knows parts by mesh and pose, so nothing need tell it of a change.
    """

    def __init__(self) -> None:
        self._verdicts: dict[_Case, ClashData | None] = {}

    def recall(
        self, places: Collection[Place], terms: ClashOptions
    ) -> dict[_Case, ClashData | None]:
        """Those that still hold. The rest are forgotten; what the caller adds is kept."""
        self._verdicts = verdicts = {
            case: verdict
            for case, verdict in self._verdicts.copy().items()
            if case.terms == terms and case.a in places and case.b in places
        }
        return verdicts


def find_clashes(
    index: PartIndex,
    ledger: ClashCache,
    terms: ClashOptions,
    selection: Selection,
    ignored: Collection[frozenset[str]],
) -> list[Clash]:
    parts = list(index.table.parts)
    places = [(part.mesh, part.pose.tobytes()) for part in parts]
    sizes = sizes_of(parts)
    pairs = _close_pairs(index, sizes, terms)
    cases = {
        (a, b): _Case(places[a], places[b], terms)
        for a, b in pairs[selection.wants(pairs)].tolist()
        if frozenset((parts[a].name, parts[b].name)) not in ignored
    }
    verdicts = ledger.recall(set(places), terms)
    pending = {case: pair for pair, case in cases.items() if case not in verdicts}
    involved = sorted({row for pair in pending.values() for row in pair})
    judge = (HullJudge if terms.hull else SurfaceJudge)(
        [(parts[row], sizes[row]) for row in involved], terms
    )

    def settle(case: _Case) -> None:
        a, b = pending[case]
        verdicts[case] = judge(parts[a], parts[b])

    run_each(settle, list(pending))
    judged = ((a, b, verdicts[case]) for (a, b), case in cases.items())
    clashes = [Clash(parts[a], parts[b], verdict) for a, b, verdict in judged if verdict]
    return sorted(clashes, key=worst_first)


def _close_pairs(index: PartIndex, sizes: list[Size], terms: ClashOptions) -> Ints:
    """The sorted (k, 2) rows of parts with faces whose boxes are near enough to matter.

    A pair's default tolerance is at most what one of the two would have with itself.
    """
    table = index.table
    own = [
        (default_tolerance(size, size) if terms.tolerance is None else terms.tolerance)
        + 2 * size.noise
        for size in sizes
    ]
    margins = np.maximum(own, terms.clearance).reshape(-1, 1, 1) * [[-1], [1]]
    found = index.tree.overlaps_many(world_boxes(table.parts) + margins)
    a, b = np.sort([found[:, 0], table.rows_of(found[:, 1])], axis=0)
    has_faces = np.array([len(part.mesh.faces) > 0 for part in table.parts], np.bool_)
    keys = np.unique((a * len(sizes) + b)[(a != b) & has_faces[a] & has_faces[b]])
    return np.column_stack(np.divmod(keys, len(sizes)))
