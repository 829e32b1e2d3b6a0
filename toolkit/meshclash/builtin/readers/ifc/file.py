"""Surveying and tessellating a file with IfcOpenShell. Only the child process imports this."""

import hashlib
import math
import pickle
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import ifcopenshell
import numpy as np
from ifcopenshell import geom

from meshclash import Limits
from meshclash.builtin.readers.ifc import coordinates, damage
from meshclash.builtin.readers.ifc.bodies import BodyFinder, Entity, is_physical, representations_of
from meshclash.builtin.readers.ifc.records import Fault, Shape, Survey, Triangles
from meshclash.builtin.readers.ifc.structure import Structure
from meshclash.plugins import pluralize


class IfcFile:
    """An open file, in which each physical product has its body as its only representation."""

    def __init__(self, text: str, limits: Limits, deflection: float) -> None:
        damage.start_log()
        self._model = model = ifcopenshell.file.from_string(text)
        errors = damage.logged_errors(model)
        if model.good().value():  # this is a status code, which is 0 for success
            raise ValueError(f"it cannot be parsed: {errors[0].cause if errors else 'bad header'}")
        self._notes: list[str] = []
        self._digests: dict[str, bytes] = {}
        self._sent: set[bytes] = set()
        self.bodies = self._find_bodies(limits)
        self.faults = list(self._faults_of(errors))
        losses = self._losses(errors)
        elements = Structure(model, limits).elements([model.by_id(n) for n in self.bodies])
        if not (unit := coordinates.length_unit(model)):
            self._notes.append("it states no unit, and was taken to be in metres")
            unit = 1.0
        precision = coordinates.precision(model, unit)
        to_map, map_name = coordinates.map_conversion(model, unit)
        self.survey = Survey(elements, unit, precision, to_map, map_name, self._notes, losses)
        self._settings = _settings(self.bodies.values(), deflection)

    def tessellate_all(self, threads: int) -> Iterator[Shape | Fault]:
        if products := [self._model.by_id(number) for number in self.bodies]:
            shapes = geom.iterator(self._settings, self._model, threads, include=products)
            yield from map(self._shape, shapes)
        yield from self._faults_of(damage.logged_errors(self._model))

    def tessellate(self, number: int) -> Iterator[Shape | Fault]:
        with suppress(RuntimeError):  # the reader reports an element that has no shape
            product = self._model.by_id(number)
            yield self._shape(geom.create_shape(self._settings, product, self.bodies[number]))
        yield from self._faults_of(damage.logged_errors(self._model))

    def _shape(self, shape: Any) -> Shape:
        """Convert one of IfcOpenShell's shapes. Equal triangles are sent only once."""
        pose = np.reshape(shape.transformation.matrix, (4, 4)).T
        geometry = shape.geometry
        if geometry.id in self._digests:
            return Shape(shape.id, pose, self._digests[geometry.id], None)
        triangles = _triangles(geometry)
        digest = self._digests[geometry.id] = hashlib.sha256(pickle.dumps(triangles)).digest()
        is_new = digest not in self._sent
        self._sent.add(digest)
        return Shape(shape.id, pose, digest, triangles if is_new else None)

    def _faults_of(self, errors: list[damage.Error]) -> Iterator[Fault]:
        for cause, entity in dict.fromkeys(errors):
            if entity:
                yield from (Fault(n, cause) for n in damage.dependants(self._model, entity))

    def _find_bodies(self, limits: Limits) -> dict[int, Entity]:
        """Return the body of each physical product, by its number. Note what is left out."""
        finder, found = BodyFinder(limits), {}
        not_physical, bodiless = Counter[str](), Counter[str]()
        for product in sorted(self._model.by_type("IfcProduct"), key=lambda each: each.id()):
            if not is_physical(product):
                if representations_of(product) and not product.is_a("IfcFeatureElement"):
                    not_physical[product.is_a()] += 1
            elif bodies := finder.bodies(product):
                found[product.id()] = bodies
            elif product.is_a("IfcElement") and not product.IsDecomposedBy:
                bodiless[product.is_a()] += 1
        for counts, reason in ((not_physical, "are not physical"), (bodiless, "have no body")):
            if counts:
                listing = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
                self._notes.append(f"things that {reason} were left out: {listing}")
        return {number: self._keep_only(number, bodies) for number, bodies in found.items()}

    def _keep_only(self, number: int, bodies: list[Entity]) -> Entity:
        """Make these a product's one representation, since IfcOpenShell tessellates them all."""
        product, body = self._model.by_id(number), bodies[0]
        if len(bodies) > 1:
            items = [item for each in bodies for item in each.Items]
            body = self._model.createIfcShapeRepresentation(
                body.ContextOfItems, "Body", None, items
            )
        if len(representations_of(product)) > 1:
            product.Representation.Representations = [body]
        return body

    def _losses(self, errors: list[damage.Error]) -> list[str]:
        """Describe the errors of parsing that may have hidden a whole element. Note the others."""
        grave = [error.cause for error in errors if error.may_hide_an_element]
        grave += [fault.cause for fault in self.faults if self._lost_its_body(fault.number)]
        if grave:
            more = f", and {pluralize(len(grave) - 1, 'more error')}" if len(grave) > 1 else ""
            return [f"it is damaged, so elements may be missing: {grave[0]}{more}"]
        if errors and not self.faults:
            self._notes.append(f"damage that affects no geometry was ignored: {errors[0].cause}")
        return []

    def _lost_its_body(self, number: int) -> bool:
        return number not in self.bodies and is_physical(self._model.by_id(number))


def _settings(bodies: Collection[Entity], deflection: float) -> Any:
    settings = geom.settings()
    settings.set("mesher-linear-deflection", deflection)
    settings.set("reorient-shells", True)  # exporters wind the faces of a shell either way
    settings.set("no-normals", True)
    settings.set("use-material-names", True)
    settings.set("apply-default-materials", False)
    # By default, IfcOpenShell skips a body whose context has an unusual name.
    if contexts := {body.ContextOfItems.id() for body in bodies if body.ContextOfItems}:
        settings.set("context-ids", sorted(contexts))
    return settings


def _triangles(geometry: Any) -> Triangles:
    return Triangles(
        np.frombuffer(geometry.verts_buffer, np.float64).reshape(-1, 3),
        np.frombuffer(geometry.faces_buffer, np.int32).reshape(-1, 3),
        [(style.name, _color(style)) for style in geometry.materials],
        np.frombuffer(geometry.material_ids_buffer, np.int32),
    )


def _color(style: Any) -> tuple[float, ...]:
    """Return a style's RGBA. IfcOpenShell gives NaN for what the file does not state."""
    color = style.get_color()
    channels = color.r(), color.g(), color.b(), 1 - style.transparency
    return tuple(1.0 if math.isnan(each) else min(max(each, 0.0), 1.0) for each in channels)
