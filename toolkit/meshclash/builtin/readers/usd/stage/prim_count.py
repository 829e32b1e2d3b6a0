"""Counting prims before composition, since a few nested references can expand to billions.

The count errs on the low side. Of the opinions about one prim, only the largest counts. Variants
and the content of native instances, which OpenUSD does not copy, are left out.
"""

from collections.abc import Iterator
from typing import Any

from pxr import Sdf


def count_prims(root: Any) -> int:
    """Return about how many prims a layer composes to. Its asset paths must be redirected."""
    counts: dict[Any, int] = {}

    def count(spec: Any) -> int:
        if spec not in counts:
            counts[spec] = 1  # this ends a cycle, which composition reports
            if spec.active and not spec.instanceable:
                own = 1 + sum(map(count, spec.nameChildren))
                counts[spec] = max([own, *(count(each) for each in _targets(spec) if each)])
        return counts[spec]

    layers = [root]
    for layer in layers:  # which grows to hold the sublayers at every depth
        found = map(Sdf.Layer.Find, layer.subLayerPaths)
        layers += [each for each in found if each and each not in layers]
    return max(sum(map(count, layer.rootPrims)) for layer in layers)


def _targets(spec: Any) -> Iterator[Any]:
    """Yield the prim spec, or `None`, that each of a prim spec's arcs names."""
    for key in spec.ListInfoKeys():
        if key in ("inheritPaths", "specializes"):
            yield from map(spec.layer.GetPrimAtPath, spec.GetInfo(key).GetAppliedItems())
        elif key in ("references", "payload"):
            for arc in spec.GetInfo(key).GetAppliedItems():
                layer = Sdf.Layer.Find(arc.assetPath) if arc.assetPath else spec.layer
                if layer and not (path := arc.primPath or layer.GetDefaultPrimAsPath()).isEmpty:
                    yield layer.GetPrimAtPath(path)
