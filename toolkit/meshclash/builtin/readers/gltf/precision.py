"""How far a glTF file's rounding may have moved a vertex, as a length in the mesh's coordinates."""

from dataclasses import replace

import numpy as np

from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.builtin.readers.gltf.document import Gltf
from meshclash.plugins import Patch, ReadContext

_FLOAT32_ROUNDOFF = 2.0**-24
_FLOAT32 = 5126
# Nobody quantises a whole file to fewer than 6 bits, so smaller integers are exact, as in voxels.
_LEAST_QUANTIZED = 2**6 - 1
# These are shares of a mesh's diagonal. A rounded translation under the first is far below the
# default tolerance. One over the second would hide overlaps that anyone can see.
_NEGLIGIBLE_SHIFT, _MAX_SHIFT = 1e-6, 1e-3


def precision_of(patch: Patch) -> float:
    """Return a patch's precision, which is that of float32 unless it states another."""
    if patch.precision is not None:
        return patch.precision
    return _FLOAT32_ROUNDOFF * float(np.linalg.norm(np.abs(bounds_of(patch.vertices)).max(axis=0)))


def bounds_of(vertices: Array) -> Floats:
    """Return the low and high corners of the box around the finite vertices."""
    finite = vertices[np.isfinite(vertices).all(axis=1)].astype(np.float64)
    return np.array([finite.min(axis=0), finite.max(axis=0)]) if len(finite) else np.zeros((2, 3))


def diagonal_of(vertices: Array) -> float:
    return float(np.linalg.norm(np.ptp(bounds_of(vertices), axis=0)))


def has_only_small_integers(gltf: Gltf) -> bool:
    """Whether the file's positions are whole numbers that are too small to have been quantised."""
    accessors = (
        gltf.item("accessors", primitive["attributes"]["POSITION"])
        for mesh in gltf.document.get("meshes", ())
        for primitive in mesh["primitives"]
        if "POSITION" in primitive["attributes"]
    )
    return all(
        np.abs([*each.get("min", [np.inf]), *each.get("max", [np.inf])]).max() < _LEAST_QUANTIZED
        for each in accessors
        if each["componentType"] != _FLOAT32 and not each.get("normalized")
    )


def is_float32(value: float) -> bool:
    """Whether a JSON number is a float32 value, written in full or with up to nine digits."""
    single = float(np.float32(value))
    if abs(single - value) <= 1e-14 * abs(value):  # some programs write only 15 digits
        return True
    return any(float(f"{single:.{digits}g}") == value for digits in (9, 8, 7, 6))


def translation_error(translations: Floats) -> Floats:
    """Return how far rounding to float32 may have moved each row. Whole millimetres are exact."""
    rounded = np.where(np.round(translations, 3) == translations, 0, translations)
    errors: Floats = np.linalg.norm(np.spacing(rounded.astype(np.float32)) / 2, axis=-1)
    return errors


def with_shift(context: ReadContext, patch: Patch, shift: float) -> Patch:
    """Add to a patch's precision the `shift` by which rounded translations may have moved it."""
    if not shift > 0 or shift <= _NEGLIGIBLE_SHIFT * (diagonal := diagonal_of(patch.vertices)):
        return patch
    corners = patch.vertices[patch.faces].astype(np.float64)
    edges = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    # The precision is also the least distance of the weld, which must not collapse an edge.
    most = min(_MAX_SHIFT * diagonal, edges[edges > 0].min(initial=np.inf) / 4)
    if shift > most:
        context.note(
            "its float32 translations are coarse for the size of its parts, so rounding may have "
            "caused small overlaps; export it nearer to the origin"
        )
    return replace(patch, precision=precision_of(patch) + float(min(shift, most)))
