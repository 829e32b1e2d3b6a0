"""Units of length and placements, as ISO 10303-41 and -42 define them. Results are in metres."""

import numpy as np

from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.step.entities import DamageError, Entity

_SI_PREFIXES = {
    "$": 1.0,
    ".KILO.": 1e3,
    ".HECTO.": 1e2,
    ".DECA.": 1e1,
    ".DECI.": 1e-1,
    ".CENTI.": 1e-2,
    ".MILLI.": 1e-3,
    ".MICRO.": 1e-6,
    ".NANO.": 1e-9,
}
_CONTEXTS = {
    "REPRESENTATION_CONTEXT",
    "GEOMETRIC_REPRESENTATION_CONTEXT",
    "PARAMETRIC_REPRESENTATION_CONTEXT",
    "GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT",
    "GLOBAL_UNIT_ASSIGNED_CONTEXT",
}
_MAX_CONVERSIONS = 8  # a longer chain of units that are defined by other units is a cycle
_X, _Y, _Z = np.eye(3)
ASSUMED_UNIT = 1e-3


def stated_unit(representation: Entity) -> float | None:
    """Return the size of a representation's unit of length, or `None` if it states none."""
    unit = length_unit(representation)
    return None if unit is None else _size(unit)


def length_unit(representation: Entity) -> Entity | None:
    context = representation.part("REPRESENTATION").follow(2)
    # OpenCASCADE would silently take a body in millimetres if it did not know the context's kind.
    if not context.records.keys() <= _CONTEXTS:
        raise DamageError(f"{context} is not a REPRESENTATION_CONTEXT")
    if not context.is_a("GLOBAL_UNIT_ASSIGNED_CONTEXT"):
        return None
    for number in context.part("GLOBAL_UNIT_ASSIGNED_CONTEXT").references(-1):
        unit = context.file[number]
        if not any(kind.endswith("_UNIT") for kind in unit.records):
            raise DamageError(f"{unit} is not a unit")
        is_metric = unit.is_a("SI_UNIT") and unit.part("SI_UNIT").word(-1) == ".METRE."
        if is_metric or unit.is_a("LENGTH_UNIT"):
            return unit
    return None


def frame(item: Entity, representation: Entity) -> Floats:
    """Return the matrix of a placement or a transformation operator in a representation."""
    matrix = np.eye(4)
    if item.is_a("AXIS2_PLACEMENT_3D"):
        origin = item.follow(1, "CARTESIAN_POINT")
        matrix[:3, :3] = _axes(_direction(item, 2, _Z), _direction(item, 3, _X))
    elif item.is_a("CARTESIAN_TRANSFORMATION_OPERATOR_3D"):
        # The parameters end with the first axis, the second, the origin, the scale and the third.
        origin = item.follow(-3, "CARTESIAN_POINT")
        axes = _axes(_direction(item, -1, _Z), _direction(item, -5, _X))
        if _direction(item, -4, axes[:, 1]) @ axes[:, 1] < 0:
            axes[:, 1] *= -1
        scale = 1.0 if item.word(-2) == "$" else item.real(-2)
        if scale <= 0:
            raise DamageError(f"{item} has no positive scale")
        matrix[:3, :3] = axes * scale
    else:
        raise DamageError(f"{item} is not a placement")
    matrix[:3, 3] = _triple(origin) * (stated_unit(representation) or ASSUMED_UNIT)
    return matrix


def relative_placement(relationship: Entity) -> Floats:
    """Return the matrix that takes a relationship's first representation into its second."""
    kind = "REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION"
    if not relationship.is_a(kind):
        return np.eye(4)
    first, second = (relationship.part("REPRESENTATION_RELATIONSHIP").follow(i) for i in (2, 3))
    transformation = relationship.part(kind).follow(-1)
    if not transformation.is_a("ITEM_DEFINED_TRANSFORMATION"):
        return frame(transformation, second)
    source, target = transformation.follow(2), transformation.follow(3)
    # Some exporters swap the two placements, which shows in the representations that list them.
    if _lists(first, target) and not _lists(second, target) and not _lists(first, source):
        source, target = target, source
    return frame(target, second) @ inverse(frame(source, first))


def mapped_placement(item: Entity, holder: Entity) -> tuple[Entity, Floats]:
    """Return the representation that a MAPPED_ITEM copies, and its matrix in the `holder`."""
    mapping = item.follow(1, "REPRESENTATION_MAP")
    source = mapping.follow(1)
    return source, frame(item.follow(2), holder) @ inverse(frame(mapping.follow(0), source))


def inverse(matrix: Floats) -> Floats:
    return np.linalg.inv(matrix).astype(np.float64)


def _lists(representation: Entity, item: Entity) -> bool:
    return item.number in representation.part("REPRESENTATION").references(1)


def _size(unit: Entity) -> float:
    factor = 1.0
    for _ in range(_MAX_CONVERSIONS):
        if not unit.is_a("CONVERSION_BASED_UNIT"):
            break
        measure = unit.part("CONVERSION_BASED_UNIT").follow(-1).part("MEASURE_WITH_UNIT")
        factor, unit = factor * measure.real(0), measure.follow(1)
    size = (
        factor * _SI_PREFIXES.get(unit.part("SI_UNIT").word(-2), 0) if unit.is_a("SI_UNIT") else 0
    )
    if not 1e-12 < size < 1e12:
        raise DamageError(f"{unit} is not a unit of length")
    return size


def _triple(entity: Entity) -> Floats:
    if len(values := entity.reals(1)) != 3:
        raise DamageError(f"{entity} does not have three coordinates")
    return np.array(values)


def _direction(placement: Entity, index: int, default: Floats) -> Floats:
    if placement.word(index) == "$":
        return default
    direction = placement.follow(index, "DIRECTION")
    vector = _triple(direction)
    if not 0 < (length := float(np.linalg.norm(vector))) < np.inf:
        raise DamageError(f"{direction} has no length")
    return vector / length


def _axes(z: Floats, reference: Floats) -> Floats:
    """Return right-handed axes as columns, with x as near to `reference` as it can be."""
    projections = (each - (each @ z) * z for each in (reference, _X, _Y))
    x = next(each for each in projections if np.linalg.norm(each) > 1e-9)
    x = x / np.linalg.norm(x)
    return np.column_stack([x, np.cross(z, x), z])
