"""Tessellating one body to a chord error, and finding out whether any of it was lost."""

from dataclasses import dataclass, replace

import numpy as np

from meshclash.builtin.readers.step import facets
from meshclash.builtin.readers.step.converter import convert
from meshclash.builtin.readers.step.excerpt import Excerpt
from meshclash.plugins import CrashError, Patch, counted, format_length

_DEFAULT_DEFLECTION = 1e-5  # in metres
_MAX_REFINEMENTS = 4
_MENDING_DEFLECTIONS = [_DEFAULT_DEFLECTION / 4**power for power in range(4)]
_MAX_MENDED_FACES = 200_000
_REFINEMENT_MARGIN = 0.9  # the sag is only roughly proportional to the deflection
_TYPICAL_SAG = 0.5  # of OpenCASCADE's triangles, as a share of its deflection
_SAG_MARGIN = 1.03  # the estimate was at most 0.3% too low on spheres, cones and tori
_ROUNDING_MARGIN = 4  # rounding may take up a quarter of the chord error
_MAX_FACES = 1_000_000  # for one body
# Two faces that each stray by the deflection can leave a crack. A wider opening is a hole.
_CRACK_WIDTH = 4
# The time limit for one attempt is generous, since it is only there to end a hang.
_BASE_SECONDS, _SECONDS_PER_BYTE, _SECONDS_PER_FACE = 60.0, 1e-4, 5e-3
_FILE_ROUNDING = 5e-12  # exporters write at least 12 significant digits


class TooFineError(Exception):
    """The chord error is smaller than a body can be tessellated to."""


@dataclass(frozen=True, eq=False)
class Tessellation:
    """A body's triangles, in metres."""

    patch: Patch | None
    chord_error: float = 0.0
    """How far the triangles are from the true surface, as estimated."""
    loss: str = ""
    """Why some or all of the body is missing, if it is."""


class Draft:
    """A body's first tessellation, which is quick, and predicts the size of a finer one.

    Making a draft, or refining it, raises `TooFineError` before any time is spent on too many
    triangles.
    """

    def __init__(self, excerpt: Excerpt, is_solid: bool, chord_error: float | None) -> None:
        self.entities = excerpt.entities
        self._excerpt, self._is_solid, self._chord_error = excerpt, is_solid, chord_error
        self._deflection = max(_DEFAULT_DEFLECTION, chord_error or 0)
        self._result = _attempt(excerpt, is_solid, self._deflection)
        if self._result.loss and not excerpt.damage:
            self._mend()
        self._next_attempt()

    def refined(self) -> Tessellation:
        """Lower the deflection, which does not bound the sag, until the chord error holds."""
        for _ in range(_MAX_REFINEMENTS):
            if (attempt := self._next_attempt()) is None:
                break
            self._deflection, expected_faces = attempt
            self._result = _attempt(self._excerpt, self._is_solid, self._deflection, expected_faces)
        return self._result

    def _next_attempt(self) -> tuple[float, float] | None:
        """Return the deflection to try next and its number of triangles, if one is needed."""
        wanted, patch, sag = self._chord_error, self._result.patch, self._result.chord_error
        if wanted is None or patch is None or sag <= wanted:
            return None
        scaled = self._deflection * wanted / sag * _REFINEMENT_MARGIN
        # One stray triangle must not multiply the number of all the others without bound.
        deflection = min(wanted, max(scaled, min(self._deflection, wanted) / 4))
        expected_faces = facets.predicted_face_count(patch, deflection * _TYPICAL_SAG)
        _require_feasible(patch, wanted, expected_faces)
        return deflection, expected_faces

    def _mend(self) -> None:
        """Try finer deflections for a body that lost a face.

        A narrow face, such as the rim of a thin tube, fails if the chords of its outlines cross.
        """
        if (patch := self._result.patch) is None:
            return
        for finer in _MENDING_DEFLECTIONS:
            expected_faces = facets.predicted_face_count(patch, finer * _TYPICAL_SAG)
            if finer < self._deflection and expected_faces <= _MAX_MENDED_FACES:
                result = _attempt(self._excerpt, self._is_solid, finer, expected_faces)
                if not result.loss:
                    self._result, self._deflection = result, finer
                    return


def _require_feasible(patch: Patch, chord_error: float, expected_faces: float) -> None:
    wanted = f"a chord error of {format_length(chord_error, 'm')}"
    if chord_error < _ROUNDING_MARGIN * (patch.precision or 0):
        rounding = format_length(patch.precision or 0, "m")
        raise TooFineError(f"{wanted} is too near the rounding of its vertices, {rounding}")
    if expected_faces > max(_MAX_FACES, len(patch.faces)):
        raise TooFineError(
            f"{wanted} would take about {float(f'{expected_faces:.2g}'):,.0f} triangles, "
            f"and the limit for a body is {_MAX_FACES:,}"
        )


def _attempt(
    excerpt: Excerpt, is_solid: bool, deflection: float, expected_faces: float = 0
) -> Tessellation:
    seconds = _BASE_SECONDS + _SECONDS_PER_BYTE * len(excerpt.content)
    try:
        faces = convert(excerpt.content, deflection, seconds + _SECONDS_PER_FACE * expected_faces)
    except CrashError as error:
        return Tessellation(None, loss=excerpt.damage or str(error))
    faces = [face for face in faces if np.isfinite(face.vertices).all()]
    patch = facets.without_collapsed_faces(Patch.join(faces)) if faces else None
    if patch is None or not len(patch.faces):
        is_nothing = not is_solid and 0 < excerpt.face_count == excerpt.count_slivers()
        failure = "" if is_nothing else "OpenCASCADE could not tessellate it"
        return Tessellation(None, loss=excerpt.damage or failure)

    # A body without faces was stored as triangles. A flat sheet can have a curved outline.
    sag = _SAG_MARGIN * float(facets.sags(patch).max()) if excerpt.face_count else 0.0
    if excerpt.face_count and not is_solid:
        sag = max(sag, deflection)
    opening = facets.widest_opening(patch) if is_solid else None
    loss = excerpt.damage or _loss(excerpt, len(faces), opening, deflection)
    return Tessellation(_in_place(patch, excerpt), sag, loss)


def _loss(excerpt: Excerpt, face_count: int, opening: float | None, deflection: float) -> str:
    """Say what a body's triangles lack, if anything. `opening` is a solid's widest one."""
    is_whole = opening == 0 and excerpt.shell_count == 1  # then a dropped face had no area
    lost = 0 if is_whole else excerpt.face_count - face_count
    if lost > 0 and (lost := lost - excerpt.count_slivers()) > 0:
        faces = counted(excerpt.face_count, "face")
        return f"OpenCASCADE could not tessellate {lost} of its {faces}"
    if opening is not None and opening > _CRACK_WIDTH * max(deflection, _DEFAULT_DEFLECTION):
        return f"its tessellation has a hole about {format_length(opening, 'm')} wide"
    return ""


def _in_place(patch: Patch, excerpt: Excerpt) -> Patch:
    """Move the vertices back to where the file has them, and state how they were rounded."""
    precision = patch.to_mesh().precision + _FILE_ROUNDING * float(np.linalg.norm(excerpt.offset))
    return replace(patch, vertices=patch.vertices + excerpt.offset, precision=precision)
