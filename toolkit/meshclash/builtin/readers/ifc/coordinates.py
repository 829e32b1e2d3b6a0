"""The project's unit and precision, and where its coordinates lie on the map."""

import math
from typing import Any

import numpy as np
from ifcopenshell.util import geolocation, placement, unit

from meshclash.builtin.readers._arrays import Array

_DEFAULT_PRECISION = 1e-5  # in the file's unit, as the standard says
_COARSEST_PRECISION = 1e-5  # in metres; exporters state up to 0.01 whatever their unit is
_MAX_GRID_SCALE_ERROR = 0.01  # no map projection in use stretches lengths by more


def length_unit(model: Any) -> float | None:
    """Return the project's unit in metres, if it states one. Other projects are removed.

    IfcOpenShell ignores the unit of a file that has a second project or an IfcProjectLibrary.
    """
    if model.schema != "IFC2X3":
        for library in model.by_type("IfcProjectLibrary"):
            model.remove(library)
    projects = model.by_type("IfcProject")
    if not projects:
        raise ValueError("it has no IfcProject, so its unit is unknown")
    sizes = {_stated_unit(project) for project in projects}
    if len(sizes) > 1:
        raise ValueError("it holds several projects with different units")
    for project in projects[1:]:
        model.remove(project)
    return sizes.pop()


def _stated_unit(project: Any) -> float | None:
    units = (project.UnitsInContext and project.UnitsInContext.Units) or ()
    lengths = (each for each in units if getattr(each, "UnitType", None) == "LENGTHUNIT")
    return next(map(_metres, lengths), None)


def _metres(length: Any) -> float:
    if length.is_a("IfcConversionBasedUnit"):
        factor = length.ConversionFactor
        return float(factor.ValueComponent.wrappedValue) * _metres(factor.UnitComponent)
    return float(unit.get_prefix_multiplier(length.Prefix))


def precision(model: Any, metres: float) -> float:
    """Return the distance within which the file takes two points for one, in metres."""
    context = _model_context(model)
    stated = (context and context.Precision) or _DEFAULT_PRECISION
    return min(abs(float(stated)) * metres, _COARSEST_PRECISION)


def map_conversion(model: Any, metres: float) -> tuple[Array | None, str]:
    """Return the matrix from the project's coordinates to the map's, and the map's name.

    Without a map conversion, the world coordinate system places the project. An identity matrix is
    an exporter's placeholder, so it is `None`.
    """
    context, origin = _model_context(model), np.eye(4)
    if context and context.WorldCoordinateSystem:
        origin = placement.get_axis2placement(context.WorldCoordinateSystem)
        origin[:3, 3] *= metres
    matrix, name = origin, ""
    if helmert := geolocation.get_helmert_transformation_parameters(model):
        crs = geolocation.get_crs(model) or {}
        name = str(crs.get("Name") or "")
        matrix = _helmert_matrix(helmert, crs.get("MapUnit"), metres) @ np.linalg.inv(origin)
    if not (np.isfinite(matrix).all() and np.linalg.det(matrix) > 0):
        raise ValueError("its map conversion is not valid")
    return (None if np.array_equal(matrix, np.eye(4)) else matrix), name


def _helmert_matrix(helmert: Any, map_unit: Any, metres: float) -> Array:
    """Return a map conversion as a matrix from metres to metres."""
    # Exporters disagree on whether Scale converts the project's unit to the map's.
    is_grid_scale = abs(helmert.scale - 1) < _MAX_GRID_SCALE_ERROR
    if hasattr(map_unit, "is_a"):
        map_metres = _metres(map_unit)
    else:
        map_metres = metres if is_grid_scale else _nearest_map_unit(metres / helmert.scale)
    scale = helmert.scale if is_grid_scale else helmert.scale * map_metres / metres
    if abs(scale - 1) >= _MAX_GRID_SCALE_ERROR:
        scale = 1.0
    angle = math.atan2(helmert.xao, helmert.xaa)
    matrix = np.eye(4)
    matrix[:2, :2] = [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    matrix[:3, :3] *= scale * np.array([helmert.factor_x, helmert.factor_y, helmert.factor_z])
    matrix[:3, 3] = map_metres * np.array([helmert.e, helmert.n, helmert.h])
    return matrix


def _nearest_map_unit(size: float) -> float:
    """Return a metre or a foot, whichever is nearer to `size`."""
    return min((1.0, 0.3048), key=lambda metres: abs(metres - size))


def _model_context(model: Any) -> Any:
    contexts = model.by_type("IfcGeometricRepresentationContext", include_subtypes=False)
    return min(contexts, key=lambda each: each.ContextType != "Model", default=None)
