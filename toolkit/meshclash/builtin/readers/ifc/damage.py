"""Tracing the errors in IfcOpenShell's log to the elements that they spoil.

IfcOpenShell raises no exception for a bad entity. It logs an error and goes on without it.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import ifcopenshell

from meshclash.builtin.readers.ifc.bodies import Entity, is_any

_LOG = ifcopenshell.logger.root()
_DANGLING = re.compile(r"reference #(\d+) used by instance #(\d+)")
_NUMBER = re.compile(r"#(\d+)")
# A reference that dangles from one of these may have led to an element, an opening or a unit.
_ESSENTIAL = (
    *("IfcRelContainedInSpatialStructure", "IfcRelAggregates", "IfcRelVoidsElement"),
    *("IfcProject", "IfcUnitAssignment", "IfcNamedUnit", "IfcCoordinateOperation"),
)
_HARMLESS = ("enumeration", "globalid", "guid")  # words in errors that concern no geometry


class Error(NamedTuple):
    cause: str
    entity: Entity | None
    """The entity that has the error, if the log names one."""

    @property
    def may_hide_an_element(self) -> bool:
        if any(word in self.cause.lower() for word in _HARMLESS):
            return False
        return self.entity is None or is_any(self.entity, _ESSENTIAL)


def start_log() -> None:
    _LOG.output_format(_LOG.FMT_INMEMORY)
    _LOG.verbosity(_LOG.LOG_WARNING)
    _LOG.clear()


def logged_errors(model: Any) -> list[Error]:
    """Return the errors since the last call."""
    errors = []
    for each in _LOG.log_messages():
        # A repeated number is only a warning, though the earlier entity is lost.
        if each.severity >= _LOG.LOG_ERROR or each.message.startswith("Overwriting"):
            if dangling := _DANGLING.search(each.message):
                cause = f"#{dangling[2]} refers to #{dangling[1]}, which is missing"
                errors.append(Error(cause, _entity(model, dangling[2])))
            else:
                cause = " ".join(each.message.replace("Failed to convert:", "").split())
                cause = cause.removesuffix(" for:")
                culprit = _NUMBER.match(each.instance or each.product)
                entity = culprit and _entity(model, culprit[1])
                where = f"#{entity.id()}, an {entity.is_a()}" if entity else ""
                errors.append(Error(": ".join(filter(None, (where, cause))), entity))
    _LOG.clear()
    return errors


def dependants(model: Any, entity: Entity) -> Iterator[int]:
    """Yield the numbers of the products whose body or placement depends on an entity."""
    seen, stack = {entity.id()}, [entity]
    while stack:
        each = stack.pop()
        if each.is_a("IfcFeatureElementSubtraction"):
            users = [relationship.RelatingBuildingElement for relationship in each.VoidsElements]
        elif each.is_a("IfcProduct"):
            yield each.id()
            continue
        elif is_any(each, ("IfcRoot", "IfcOwnerHistory", "IfcRepresentationContext")):
            continue
        else:
            users = model.get_inverse(each)
        for user in users:
            if user and user.id() not in seen:
                seen.add(user.id())
                stack.append(user)


def _entity(model: Any, number: str) -> Entity | None:
    try:
        return model.by_id(int(number))
    except (RuntimeError, OverflowError):
        return None
