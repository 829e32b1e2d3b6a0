"""What a stage animates, and when."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from pxr import Usd, UsdGeom

from meshclash.builtin.readers.usd.records import Timeline


def may_be_animated(stage: Any) -> bool:
    """Test what is quick to test. `read_timeline` decides."""
    layers = stage.GetUsedLayers()
    return _has_range(stage) or any(layer.ListAllTimeSamples() for layer in layers)


def read_timeline(stage: Any) -> Timeline | None:
    """Return the stage's range of time codes, or else that of its keys, if anything varies."""
    roots = stage.GetPseudoRoot(), *stage.GetPrototypes()
    prims = chain.from_iterable(Usd.PrimRange(root, Usd.PrimIsActive) for root in roots)
    if not (codes := sorted({code for prim in prims for code in _key_codes(prim)})):
        return None
    per_second = stage.GetTimeCodesPerSecond()
    if not per_second > 0:
        raise ValueError(f"its timeCodesPerSecond is {per_second:g}, which is not a rate")
    if _has_range(stage):
        return Timeline(stage.GetStartTimeCode(), stage.GetEndTimeCode(), per_second, codes)
    return Timeline(codes[0], codes[-1], per_second, codes)


def has_fixed_faces(mesh: Any) -> bool:
    mesh = UsdGeom.Mesh(mesh)
    lists = (
        mesh.GetFaceVertexCountsAttr(),
        mesh.GetFaceVertexIndicesAttr(),
        mesh.GetHoleIndicesAttr(),
    )
    return not any(each.ValueMightBeTimeVarying() for each in lists)


def _has_range(stage: Any) -> bool:
    return bool(
        stage.HasAuthoredTimeCodeRange() and stage.GetStartTimeCode() < stage.GetEndTimeCode()
    )


def _key_codes(prim: Any) -> Iterator[float]:
    for attribute in prim.GetAttributes():  # a value clip can animate one that is not authored
        if attribute.ValueMightBeTimeVarying():
            yield from attribute.GetTimeSamples() or attribute.GetSpline().GetKnots().keys()
