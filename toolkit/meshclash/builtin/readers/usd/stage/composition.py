"""Composing a model's layers into a stage, and reporting what could not be composed."""

import math
import sys
from collections.abc import Generator, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from pxr import Pcp, Usd, UsdGeom

from meshclash.builtin.readers.usd.records import Opened, Points, Polygons, Stage
from meshclash.builtin.readers.usd.stage.layers import Layers, tidy
from meshclash.builtin.readers.usd.stage.prim_count import count_prims
from meshclash.builtin.readers.usd.stage.remarks import Remarks
from meshclash.builtin.readers.usd.stage.timeline import may_be_animated
from meshclash.builtin.readers.usd.stage.traversal import Traversal
from meshclash.plugins import ReadContext

_FRAMES_PER_LEVEL = 4  # the traversal's calls for each level of the hierarchy, at most
# These concern a property, a permission or a time offset, and leave no prim out.
_HARMLESS_ERRORS = (
    Pcp.ErrorInconsistentAttributeVariability,
    Pcp.ErrorInvalidReferenceOffset,
    Pcp.ErrorInvalidSublayerOffset,
    Pcp.ErrorInvalidSublayerOwnership,
    Pcp.ErrorTargetPathBase,
)


class Composed(NamedTuple):
    stage: Any
    layers: Layers


def compose(context: ReadContext) -> Generator[Opened, None, Composed]:
    layers = Layers(context)
    yield from layers.open_all()
    sys.setrecursionlimit(1000 + _FRAMES_PER_LEVEL * min(context.limits.node_depth, 10_000))
    context.limits.enforce("nodes", count_prims(layers.root))
    return Composed(Usd.Stage.Open(layers.root, load=Usd.Stage.LoadAll), layers)


def read_stage(
    context: ReadContext, composed: Composed, time: float | None, known: Mapping[str, int]
) -> Generator[Points | Polygons | None, None, Stage]:
    """Read at a time code, or else at the start. `known` is as in `Traversal`."""
    (stage, layers), remarks = composed, Remarks()
    _note_errors(stage, layers, remarks)
    _note_other_conventions(stage, remarks)
    traversal = Traversal(context, layers, remarks, _time_code(stage, time), known)
    roots = yield from traversal.roots(stage)
    notes = remarks.notes()
    # A layer of materials, overrides or animation is of use without any geometry.
    may_be_empty = bool(layers.root.rootPrims or layers.root.subLayerPaths) and not (
        traversal.found_geometry or any(lossy for _, lossy in notes)
    )
    is_timed = time is not None or traversal.has_clips or may_be_animated(stage)
    return Stage(roots, _metres_per_unit(stage), _up_axis(stage), notes, may_be_empty, is_timed)


def _time_code(stage: Any, time: float | None) -> Any:
    """Without a start time, take each attribute's first sample. The default time has no samples."""
    if time is None and stage.HasAuthoredMetadata("startTimeCode"):
        time = stage.GetStartTimeCode()
    return Usd.TimeCode.EarliestTime() if time is None else Usd.TimeCode(time)


def _metres_per_unit(stage: Any) -> float | None:
    if not UsdGeom.StageHasAuthoredMetersPerUnit(stage):
        return None
    size = float(UsdGeom.GetStageMetersPerUnit(stage))
    if not 0 < size < math.inf:
        raise ValueError(f"its metersPerUnit is {size:g}, which is not a length")
    return size


def _up_axis(stage: Any) -> str:
    axis = str(UsdGeom.GetStageUpAxis(stage))
    if axis.lower() not in ("x", "y", "z"):
        raise ValueError(f"its upAxis is {axis!r}, which is not an axis")
    return axis.lower()


def _note_errors(stage: Any, layers: Layers, remarks: Remarks) -> None:
    for error in stage.GetCompositionErrors():
        place = str(error.rootSite.path)
        for asset in (assets := layers.named_in(str(error))):
            is_material = PurePath(asset.written).suffix.lower() == ".mtlx"
            text = f"it refers to {asset.written!r}, but {asset.cause}"
            remarks.add(text, place, lossy=not is_material)
        if not assets:
            lossy = not isinstance(error, _HARMLESS_ERRORS)
            remarks.add(f"it is composed in part: {tidy(str(error))}", "/", lossy=lossy)


def _note_other_conventions(stage: Any, remarks: Remarks) -> None:
    """Note the layers that state another unit or up axis, since USD converts neither."""
    unit, up = UsdGeom.GetStageMetersPerUnit(stage), UsdGeom.GetStageUpAxis(stage)
    for layer in sorted(stage.GetUsedLayers(includeClipLayers=False), key=_name):
        stated = layer.pseudoRoot
        if stated.HasInfo("metersPerUnit") and not UsdGeom.LinearUnitsAre(
            stated.GetInfo("metersPerUnit"), unit
        ):
            remarks.add("a layer states another unit, which USD does not convert", _name(layer))
        if stated.HasInfo("upAxis") and stated.GetInfo("upAxis") != up:
            remarks.add("a layer states another up axis, which USD does not turn", _name(layer))


def _name(layer: Any) -> str:
    return tidy(layer.identifier)
