"""Tell the faults that meshclash's own tessellation explains from those of the user's model.

A reader that makes triangles of exact surfaces states their chord error. Two surfaces that only
touch, or the two sides of a thin wall, can then cross by twice that error.
"""

import numpy as np

from meshclash import plugins
from meshclash.builtin._arrays import Floats, Ints
from meshclash.builtin.rules._faults import Integers
from meshclash.builtin.rules._solids import solid_mesh
from meshclash.builtin.rules._triangles import (
    SAMPLES,
    area_vectors,
    dots,
    normalised,
    reliable_normals,
)
from meshclash.plugins import Finding, RuleContext, Skipped

_SAME_WAY = np.cos(np.radians(30))  # Facets of one smooth surface differ by less than this angle.


def is_tessellated(context: RuleContext) -> bool:
    return all(context.chord_error(part) is not None for part in context.parts)


def skip_if_tessellated(context: RuleContext) -> None:
    """Skip a rule about the shape of triangles if the user did not make them."""
    if is_tessellated(context):
        raise Skipped("meshclash made the triangles, from the file's exact surfaces")


def allowance(context: RuleContext) -> float:
    """Return how far two tessellated surfaces can cross or part, in the mesh's own coordinates."""
    scale = float(np.linalg.norm(context.largest.pose[:3, :3], 2))
    chord_error = context.chord_error(context.largest) or 0.0
    return 2 * (chord_error / scale + context.surface.tolerance)


def excuse(context: RuleContext, message: str, count: int, faces: Ints) -> Finding:
    """Make a note of what the tessellation explains. `faces` index the surface."""
    return context.finding(
        f"{message}; meshclash's tessellation explains that",
        count=count,
        kind="tessellation",
        faces=context.surface.face_index[faces],
        at_most="note",
        remedy="Nothing needs mending. A finer --chord-error gives a closer look at curved faces.",
    )


def unexplained_lines(context: RuleContext, pairs: Ints, line: Ints) -> Ints:
    """Return the lines of intersection that are deeper than the facets. `line` labels the pairs.

    A steep crossing shows in the two faces. Surfaces that cross at a small angle can still go deep
    further on, which only an inside test finds.
    """
    surface, depth = context.surface, allowance(context)
    steep = line[_crossing_depths(surface.triangles[pairs]) > depth]
    shells = surface.shells.of_face[pairs]
    sunk = _sunk_shells(surface, np.unique(shells[~np.isin(line, steep)]), depth)
    return np.append(steep, line[np.isin(shells, sunk).any(axis=1)])


def _sunk_shells(surface: "plugins.Surface", shells: Integers, depth: float) -> Integers:
    """Return the `shells` that border on doubled or negative material over `depth` thick."""
    faces = np.flatnonzero(np.isin(surface.shells.of_face, shells))
    if not len(faces):
        return shells
    triangles = surface.triangles[faces]
    samples, steps = SAMPLES @ triangles, depth * reliable_normals(triangles)[:, None]
    probes = np.concatenate([samples + steps, samples - steps], axis=1)
    winding = solid_mesh(surface).winding_number(probes.reshape(-1, 3)).reshape(len(faces), -1)
    is_wrong = np.abs(winding - 0.5) > 1  # A sound solid has only the winding numbers 0 and 1.
    is_wrong[is_wrong] = surface.distinct_mesh.closest_point(probes[is_wrong]).distance > depth / 2
    return surface.shells.of_face[faces[is_wrong.any(axis=1)]]


def _crossing_depths(pairs: Floats) -> Floats:
    """Return a distance by which a shift would part each of (n, 2, 3, 3) pairs of triangles.

    It is their least overlap along the normals of the faces and of their edges. Faces that look the
    same way have material behind both, so only a shift within their planes parts them.
    """
    pairs = pairs - pairs[:, :1, :1]
    normals = normalised(area_vectors(pairs.reshape(-1, 3, 3))).reshape(-1, 2, 3)
    sideways = normalised(np.cross(np.roll(pairs, 1, axis=2) - pairs, normals[:, :, None]))
    axes = np.concatenate([normals, sideways.reshape(-1, 6, 3)], axis=1)
    along = np.einsum("nfci,nai->fnac", pairs, axes)
    overlaps = (along.max(axis=3) - along.min(axis=3)[::-1]).min(axis=0)
    overlaps[dots(normals[:, 0], normals[:, 1]) > _SAME_WAY, :2] = np.inf
    depths: Floats = overlaps.min(axis=1)
    return depths
