"""`meshclash.repair`: the mends, in the order in which each prepares the mesh for the next."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import MAX_MAGNITUDE, as_length
from meshclash.kernel.arrays import Floats
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.surface import RELATIVE_TOLERANCE
from meshclash.repairs.cracks import weld_cracks
from meshclash.repairs.degenerate import delete_loose_degenerate, dissolve_degenerate
from meshclash.repairs.draft import Draft
from meshclash.repairs.duplicates import delete_copies, delete_inner_walls, delete_near_copies
from meshclash.repairs.holes import fill_holes
from meshclash.repairs.inside_out import turn_inside_out
from meshclash.repairs.t_junctions import split_t_junctions
from meshclash.repairs.vertices import mesh_of
from meshclash.repairs.winding import turn_flipped_faces

# For each rule, what its mend does, and the singular and the plural of what it counts.
_WORDING = {
    "hairline-crack": ("welded", "open edge", "open edges"),
    "degenerate-face": ("deleted", "face without area", "faces without area"),
    "t-junction": ("closed", "T-junction", "T-junctions"),
    "duplicate-face": ("deleted", "duplicate face", "duplicate faces"),
    "inconsistent-winding": ("turned", "flipped face", "flipped faces"),
    "open-boundary": ("filled", "hole", "holes"),
    "inside-out": ("turned", "inside-out shell", "inside-out shells"),
}
# A T-junction is one kind of crack, so it is closed along with the others.
MENDED_RULES = tuple(rule for rule in _WORDING if rule != "t-junction")

MAX_HOLE = 0.05
_CRACK_PER_DIAGONAL = 1e-5
# Narrower cracks are closed first, in this many steps, so that each vertex finds its nearest match.
_CRACK_STEPS = 3
_NO_FACE_LEFT = "nothing was mended, as no face would remain"


@dataclass(frozen=True, eq=False)
class Repair:
    """A mended mesh. `changes` counts what was done under each rule, and may be empty.

    `notes` names the mends that could not be tried on this mesh.
    """

    mesh: Mesh
    changes: Mapping[str, int]
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "; ".join(filter(None, (describe(self.changes), *self.notes))) or "nothing to mend"


def repair(
    mesh: Mesh,
    *,
    max_crack: float | None = None,
    max_hole: float = MAX_HOLE,
    ignore: Iterable[str] = (),
) -> Repair:
    """Mend the faults that have one safe answer. A mesh without any is returned as it is.

    Those are hairline cracks, degenerate, duplicate and flipped faces, small holes and inside-out
    shells. `max_crack` is the widest crack to close, by default 1e-5 of the diagonal or twice the
    mesh's precision. `max_hole` is the largest hole to fill, as a share of its shell's area.
    `ignore` names the rules whose faults are to stay.
    """
    if not isinstance(mesh, Mesh):
        hint = "; Mesh.from_trimesh converts it" if type(mesh).__name__ == "Trimesh" else ""
        raise ArgumentError(f"mesh must be a Mesh, not {type(mesh).__name__}{hint}")
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    if unknown := ignored.difference(MENDED_RULES):
        raise ArgumentError(f"ignore takes {', '.join(MENDED_RULES)}, not {unknown.pop()!r}")
    max_crack = None if max_crack is None else as_length(max_crack, "max_crack")
    draft = mend(mesh, set(MENDED_RULES) - ignored, max_crack, as_length(max_hole, "max_hole"))
    return Repair(mesh_of(draft) if draft.changes else mesh, draft.changes, draft.notes)


def describe(changes: Mapping[str, int]) -> str:
    """Word the changes, as in "deleted 2 duplicate faces, filled 1 hole"."""
    return ", ".join(
        f"{verb} {count:,} {one if count == 1 else many}"
        for rule, (verb, one, many) in _WORDING.items()
        if (count := changes.get(rule))
    )


def mend(mesh: Mesh, rules: Collection[str], max_crack: float | None, max_hole: float) -> Draft:
    """Mend the faults of the `rules`.

    A mesh is left alone if a face has a corner that is not finite, since nothing shows where that
    belongs. So is a mesh of which no face would be left.
    """
    draft = untouched = Draft.of(mesh)
    is_finite = np.asarray((np.abs(mesh.vertices) <= MAX_MAGNITUDE).all(axis=1))
    if not is_finite[mesh.faces].all():
        return untouched.noted("nothing was mended, as a face has a corner that is not finite")
    if mesh.degenerate.all():
        return untouched.noted(_NO_FACE_LEFT) if len(mesh.faces) else untouched
    if not is_finite.all():  # No face uses these vertices, but the queries would refuse them.
        draft = Draft.of(_with_vertices(mesh, np.where(is_finite[:, None], mesh.vertices, 0)))
    diagonal = float(np.hypot.reduce(mesh.bounds[1] - mesh.bounds[0]))
    rounding = max(RELATIVE_TOLERANCE * diagonal, 2 * mesh.precision)
    widest = max(_CRACK_PER_DIAGONAL * diagonal, rounding) if max_crack is None else max_crack
    widths = [widest] if widest <= rounding else np.geomspace(rounding, widest, _CRACK_STEPS)

    draft = _close_cracks(draft, rules, list(widths), rounding)
    if not len(draft.faces):
        return untouched.noted(_NO_FACE_LEFT)
    if "duplicate-face" in rules:
        draft = delete_copies(draft)
    if "inconsistent-winding" in rules:
        draft = turn_flipped_faces(draft)
    if "open-boundary" in rules:
        draft = fill_holes(draft, max_hole, rounding)
    if "inside-out" in rules:
        draft = turn_inside_out(draft, rounding)
    return delete_inner_walls(draft)


def _close_cracks(
    draft: Draft, rules: Collection[str], widths: list[float], rounding: float
) -> Draft:
    """Close the cracks and delete the degenerate faces, which can hide cracks or fake them."""
    widest, widths = widths[-1], widths if "hairline-crack" in rules else []
    for _ in range(2):  # A stray face on the side of a crack hides it until the face is deleted.
        for width in widths:
            draft = weld_cracks(draft, width, rounding)
        count = len(draft.faces)
        if "degenerate-face" in rules:
            draft = delete_loose_degenerate(draft, rounding)
        if "duplicate-face" in rules:
            draft = delete_near_copies(draft, widest)
        if len(draft.faces) == count:
            break
    draft = split_t_junctions(draft, widths)
    return dissolve_degenerate(draft, rounding) if "degenerate-face" in rules else draft


def _with_vertices(mesh: Mesh, vertices: Floats) -> Mesh:
    arguments = mesh.__getstate__()
    arguments["vertices"] = vertices
    return Mesh(**arguments)
