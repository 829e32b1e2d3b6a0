"""The bodies in a STEP file's shape representations, and the shapes that no product has."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.step import placement
from meshclash.builtin.readers.step.entities import DamageError, Entity, StepFile
from meshclash.builtin.readers.step.excerpt import FACES, Excerpts
from meshclash.builtin.readers.step.tessellation import Draft, Tessellation, TooFineError
from meshclash.plugins import ReadContext, counted, format_length

_SOLIDS = (
    "MANIFOLD_SOLID_BREP",
    "BREP_WITH_VOIDS",
    "FACETED_BREP",
    "TESSELLATED_SOLID",
    "CSG_SOLID",
    "EXTRUDED_AREA_SOLID",
    "EXTRUDED_FACE_SOLID",
    "REVOLVED_AREA_SOLID",
    "REVOLVED_FACE_SOLID",
    "SOLID_REPLICA",
)
_SURFACE_MODELS = ("SHELL_BASED_SURFACE_MODEL", "FACE_BASED_SURFACE_MODEL", "TESSELLATED_SHELL")
_EXACT = ("MANIFOLD_SOLID_BREP", "BREP_WITH_VOIDS", "SHELL_BASED_SURFACE_MODEL")
_TRIANGLE_SETS = ("TRIANGULATED_SURFACE_SET", "COMPLEX_TRIANGULATED_SURFACE_SET")
_SHELLS = ("CLOSED_SHELL", "OPEN_SHELL", "CONNECTED_FACE_SET")
_BOUNDED_SURFACE = re.compile(r"(CURVE_BOUNDED|RECTANGULAR_TRIMMED|B_SPLINE|BEZIER)_SURFACE.*")
_MAX_LISTED = 5
_NO_NAME = ("", "NONE", "UNNAMED")


@dataclass(frozen=True, eq=False)
class Body:
    """A solid or a surface, placed in its product."""

    name: str
    is_solid: bool
    tessellation: Tessellation
    matrix: Floats | None


@dataclass(frozen=True, eq=False)
class Copy:
    """Another shape representation, placed in a product by a MAPPED_ITEM."""

    source: int
    matrix: Floats


class Bodies:
    """Finds and tessellates the bodies of one file, each once, and notes those that are lost.

    `owned` are the representations that are directly a product's.
    """

    def __init__(
        self,
        context: ReadContext,
        file: StepFile,
        owned: Collection[int],
        note: Callable[..., None],
    ) -> None:
        self.losses = 0
        """How many losses have been noted."""
        self._context, self._file, self._owned = context, file, owned
        self._note, self._chord_error = note, context.options.chord_error_in("m")
        self._body_count = len(file.numbers(*_SOLIDS, *_SURFACE_MODELS))
        self._excerpts = Excerpts(file)
        self._relationships = file.users("SHAPE_REPRESENTATION_RELATIONSHIP")
        self._occurrences = file.users("CONTEXT_DEPENDENT_SHAPE_REPRESENTATION", position=0)
        self._in_shells = file.users(*_SHELLS)
        self._tessellations: dict[int, Tessellation] = {}
        self._drafts: dict[int, Draft] = {}
        self._used: set[int] = set()
        self._accounted_for: set[int] = set()

    def make_drafts(self, shapes: list[int], product: str) -> None:
        """Draft a product's bodies, so that too fine a chord error is refused early."""
        with suppress(DamageError):  # `of` notes the damage
            for representation, _ in self._related(shapes, product):
                for item in map(
                    self._file.__getitem__, self._file.references(representation.number)
                ):
                    if item.number not in self._drafts and self._is_body(item):
                        with _too_fine_refused(_described(item, product)):
                            self._drafts[item.number] = self._draft(item, representation)

    def of(self, shapes: list[int], product: str) -> list[Body | Copy]:
        """Return what is in a product's representations and in the related ones."""
        items: dict[int, tuple[Entity, Entity, Floats | None]] = {}
        for representation, matrix in self._related(shapes, product):
            for number in representation.part("REPRESENTATION").references(1):
                try:
                    items.setdefault(number, (self._file[number], representation, matrix))
                except DamageError as error:
                    self._lose(f"some of {product!r} may be missing: {error}", number)
        # AP242 may store a product's triangles beside its exact shape.
        has_exact = any(item.is_a(*_EXACT) for item, _, _ in items.values())
        contents = []
        for item, representation, matrix in items.values():
            try:
                if has_exact and _is_mesh(item):
                    self._accounted_for.add(item.number)
                elif converted := self._convert(item, representation, matrix, product):
                    contents.append(converted)
            except DamageError as error:
                self._lose(f"{_described(item, product)} is missing: {error}", item.number)
        return contents

    def related(self, shapes: list[int], product: str) -> set[int]:
        return {representation.number for representation, _ in self._related(shapes, product)}

    def note_unused(self, annotations: Collection[int]) -> None:
        """Note each solid, shell and face that the file has, but that was in no product.

        The shapes in the representations `annotations` only mark up the others.
        """
        file, used = self._file, self._used
        construction = file.numbers("CONSTRUCTIVE_GEOMETRY_REPRESENTATION")
        used |= file.closure([*self._accounted_for, *construction, *annotations], used)
        kinds = {"solid": _SOLIDS, "surface": _SURFACE_MODELS}
        if not self.losses:  # otherwise, these are the remains of a body that has its own note
            kinds |= {"shell": _SHELLS, "face": FACES}
        for word, keywords in kinds.items():
            if unused := [number for number in file.numbers(*keywords) if number not in used]:
                used |= file.closure(unused, used)
                labels = [self._label(number) for number in unused[:_MAX_LISTED]]
                listed = ", ".join(labels + ["..."] * (len(unused) > _MAX_LISTED))
                count = counted(len(unused), word)
                self._note(f"it has {count} that no placed product has: {listed}", lossy=True)

    def _related(self, shapes: list[int], product: str) -> Iterator[tuple[Entity, Floats | None]]:
        """Yield the representations that make up one shape, with their matrices in it."""
        matrices: dict[int, Floats | None] = dict.fromkeys(shapes)
        pending = list(matrices)
        for number in pending:
            try:
                representation = self._file[number]
                representation.part("REPRESENTATION").references(1)
                yield representation, matrices[number]
                for link in self._relationships.get(number, ()):
                    if link in self._occurrences:
                        continue
                    relationship = self._file[link]
                    ends = relationship.part("REPRESENTATION_RELATIONSHIP")
                    first, second = ends.reference(2), ends.reference(3)
                    other = first if number == second else second
                    if other not in matrices and other not in self._owned:
                        step = placement.relative_placement(relationship)
                        matrices[other] = _composed(matrices[number], step, invert=other == second)
                        pending.append(other)
            except DamageError as error:
                self._lose(f"some of {product!r} may be missing: {error}", number)

    def _convert(
        self, item: Entity, representation: Entity, matrix: Floats | None, product: str
    ) -> Body | Copy | None:
        if item.is_a("MAPPED_ITEM"):
            source, placed = placement.mapped_placement(item, representation)
            return Copy(source.number, placed if matrix is None else matrix @ placed)
        if not self._is_body(item):
            return None
        if item.number not in self._tessellations:
            self._tessellations[item.number] = self._tessellate(item, representation, product)
        result = self._tessellations[item.number]
        return Body(_name(item), item.is_a(*_SOLIDS), result, matrix) if result.patch else None

    def _draft(self, item: Entity, representation: Entity) -> Draft:
        unit = placement.stated_unit(representation) or placement.ASSUMED_UNIT
        excerpt = self._excerpts.cut(item, representation, unit)
        return Draft(excerpt, item.is_a(*_SOLIDS), self._chord_error)

    def _tessellate(self, item: Entity, representation: Entity, product: str) -> Tessellation:
        if placement.stated_unit(representation) is None:
            self._note("it states no unit of length, so millimetres were assumed")
        done, described = len(self._tessellations), _described(item, product)
        self._context.progress("tessellating", done, max(self._body_count, done + 1))
        with _too_fine_refused(described):
            draft = self._drafts.pop(item.number, None) or self._draft(item, representation)
            result = draft.refined()
        self._used |= draft.entities
        if result.loss:
            state = "is missing" if result.patch is None else "is incomplete"
            self._lose(f"{described} {state}: {result.loss}", item.number)
        elif self._chord_error is not None and result.chord_error > self._chord_error:
            reached = format_length(result.chord_error, "m")
            self._note(f"{described} could be tessellated only to a chord error of {reached}")
        return result

    def _is_body(self, item: Entity) -> bool:
        if item.is_a("GEOMETRIC_SET"):  # most hold only curves and points
            members = (self._file[each] for each in self._file.references(item.number))
            return any(_BOUNDED_SURFACE.fullmatch(k) for each in members for k in each.records)
        is_lone_face = item.is_a(*FACES) and item.number not in self._in_shells
        return is_lone_face or item.is_a(*_SOLIDS, *_SURFACE_MODELS, *_TRIANGLE_SETS)

    def _lose(self, message: str, number: int) -> None:
        self.losses += 1
        self._accounted_for.add(number)
        self._note(message, lossy=True)

    def _label(self, number: int) -> str:
        with suppress(DamageError):
            if name := _name(self._file[number]):
                return f"{name!r} (#{number})"
        return f"#{number}"


@contextmanager
def _too_fine_refused(body: str) -> Iterator[None]:
    try:
        yield
    except TooFineError as error:
        raise ValueError(f"for {body}, {error}; use a larger one") from None


def _name(item: Entity) -> str:
    name = item.part("REPRESENTATION_ITEM").text(0).strip()
    return "" if name.upper() in _NO_NAME else name


def _described(item: Entity, product: str) -> str:
    name = _name(item)
    return f"the body {name!r} of {product!r}" if name else f"the body {item} of {product!r}"


def _is_mesh(item: Entity) -> bool:
    return item.is_a("TESSELLATED_SOLID", "TESSELLATED_SHELL", *_TRIANGLE_SETS)


def _composed(matrix: Floats | None, step: Floats, *, invert: bool) -> Floats | None:
    if np.array_equal(step, np.eye(4)):
        return matrix
    step = placement.inverse(step) if invert else step
    return step if matrix is None else matrix @ step
