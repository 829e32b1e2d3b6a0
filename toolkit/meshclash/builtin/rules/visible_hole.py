"""The rule `visible-hole`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Bools, Floats, Ints
from meshclash.builtin.rules._faults import Faults, measured
from meshclash.builtin.rules._loops import Loops
from meshclash.builtin.rules._names import STAND_INS, real_parts
from meshclash.builtin.rules._triangles import area_vectors, dots, lengths, normalised
from meshclash.builtin.rules._views import look_at
from meshclash.builtin.rules._wording import across, how_many
from meshclash.editor import transformed
from meshclash.plugins import Finding, RuleContext, Scope, Severity

# These are heuristics.
_MAX_AREA = 0.4  # of its shell's area. A larger loop is the border of a sheet or of a dome.
_MIN_WIDTH = 1e-3  # of the part's diagonal. A narrower loop is a seam: about a pixel on a screen.
_MIN_VIEWS = 0.1  # the share of the views into a hole that must show that it is one
_SAMPLES = 12  # points in each hole
_SHARP = 0.5  # An open end meets every face of its rim at over 60 degrees. This is the cosine.
_AT_SIDE = 1e-3  # of the model's diagonal


class VisibleHole:
    name = "visible-hole"
    version = 1
    severity: Severity = "error"
    scope: Scope = "scene"
    enabled_by_default = False
    summary = "Holes through which a camera sees into the model."
    help = (
        "An engine culls the backs of faces, so the player sees the background through such a "
        "hole. Artists leave out the faces that nobody sees, so these do not count: an opening "
        "that other geometry covers, one that looks down at the ground, and the border of a sheet. "
        "A shell with several open ends at the sides of the model is taken for a module that joins "
        "others, and gets at most a warning. Holes are counted."
    )
    remedy = (
        "Fill the hole: in Blender, select its rim and press F. `meshclash fix` fills small holes."
    )
    options = (STAND_INS,)

    def check(self, context: RuleContext) -> Iterator[Finding]:
        parts = real_parts(context)
        if not any(len(context.surface_of(part).open_edges) for part in parts):
            return
        drawn = [replace(part, mesh=context.surface_of(part).distinct_mesh) for part in parts]
        scene = context.scene.with_parts(drawn)
        loops_of: dict[mc.Mesh, Loops] = {}
        reported = set()
        for part in parts:
            surface = context.surface_of(part)
            if not part.visible or not len(surface.open_edges):
                continue
            if part.mesh not in loops_of:
                loops_of[part.mesh] = Loops.of(surface)
            loops = loops_of[part.mesh]
            for kind, chosen in _visible_loops(context, scene, part, loops).items():
                rows = np.flatnonzero(chosen[loops.of_edge])
                faults = measured(context, rows, loops.of_edge[rows], loops.ends[rows], part)
                if faults and (part.mesh, kind) not in reported:  # One instance stands for all.
                    reported.add((part.mesh, kind))
                    yield _finding(context, part, loops, faults, kind)


def _visible_loops(
    context: RuleContext, scene: "mc.Scene", part: "mc.Part", loops: Loops
) -> dict[str, Bools]:
    """Mark the loops that a camera sees into, as "hole" or as "open-end"."""
    surface = context.surface_of(part)
    shell = np.zeros(len(loops.centre), np.int64)
    shell[loops.of_edge] = surface.shells.of_face[loops.half_edges // 3]
    area = lengths(loops.area_vector)
    is_wide = 2 * area > _MIN_WIDTH * surface.diagonal * loops.perimeter
    visible = is_wide & (area < _MAX_AREA * surface.shells.area[shell])
    if not visible.any():
        return {}
    outward = normalised(loops.area_vector @ np.linalg.inv(part.pose[:3, :3]))
    loop, points = _samples(loops, visible)
    views = look_at(scene, transformed(part.pose, points), outward[loop])
    # A single missing triangle is damage whatever lies behind it. A wider opening may be a window.
    telling = np.where(np.bincount(loops.of_edge)[loop] == 3, views.passing, views.on_a_back)
    visible &= np.bincount(loop, telling, len(visible)) > _MIN_VIEWS * _SAMPLES

    fronts = normalised(area_vectors(surface.vertices[surface.faces[loops.half_edges // 3]]))
    is_smooth = dots(fronts, normalised(loops.area_vector)[loops.of_edge]) > _SHARP
    is_end = visible & (np.bincount(loops.of_edge, is_smooth) == 0) & _at_a_side(scene, part, loops)
    is_end &= np.bincount(shell, is_end)[shell] > 1
    return {"hole": visible & ~is_end, "open-end": is_end}


def _samples(loops: Loops, wanted: Bools) -> tuple[Ints, Floats]:
    """Return points halfway from each wanted loop's centre to its rim, and the loop of each."""
    counts = np.bincount(loops.of_edge)
    starts, by_loop = np.cumsum(counts) - counts, np.argsort(loops.of_edge, kind="stable")
    loop = np.flatnonzero(wanted).repeat(_SAMPLES)
    place = (np.arange(len(loop)) % _SAMPLES + 0.5) / _SAMPLES * counts[loop]
    start, end = loops.ends[by_loop[starts[loop] + place.astype(np.intp)]].transpose(1, 0, 2)
    return loop, (start + (place % 1)[:, None] * (end - start) + loops.centre[loop]) / 2


def _at_a_side(scene: "mc.Scene", part: "mc.Part", loops: Loops) -> Bools:
    """Mark the loops whose centres lie on the box round the whole model."""
    centres, (low, high) = transformed(part.pose, loops.centre), scene.bounds
    margins = np.minimum(centres - low, high - centres).min(axis=1)
    at_side: Bools = margins < _AT_SIDE * lengths(high - low)
    return at_side


def _finding(
    context: RuleContext, part: "mc.Part", loops: Loops, faults: Faults, kind: str
) -> Finding:
    noun, count = kind.replace("-", " "), len(faults.sizes)
    lets = how_many(count, f"{noun} lets", f"{noun}s let")
    return context.finding(
        f"{lets} a camera see into the model, {across(context, faults)}",
        count=count,
        size=faults.size,
        kind=kind,
        faces=context.surface_of(part).face_index[loops.half_edges[faults.items] // 3],
        edges=transformed(part.pose, loops.ends[faults.items]),
        at_most="error" if kind == "hole" else "warning",
        part=part,
    )
