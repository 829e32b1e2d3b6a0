"""The channels of glTF animations, interpolated as in appendix C of the specification."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.gltf.accessors import read_accessor
from meshclash.builtin.readers.gltf.document import Gltf, Json

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": None}
_VALUES_PER_KEY = {"STEP": 1, "LINEAR": 1, "CUBICSPLINE": 3}
_IN_TANGENT, _VALUE, _OUT_TANGENT = range(3)
_POINTER = re.compile(r"/nodes/(\d+)/(translation|rotation|scale|weights)")


class Channel(NamedTuple):
    """One property of one node over time. `values` has shape (keys, values per key, width)."""

    node: int
    path: str
    interpolation: str
    times: Floats
    values: Floats

    def at(self, time: float) -> Floats:
        """Return the value at a time. Before the first key and after the last, it is theirs."""
        keyed: Floats = self.values[:, _VALUE if self.interpolation == "CUBICSPLINE" else 0]
        # Times are stored as float32, so a key written as 0.1 lies just after the time 0.1.
        latest = max(time, float(np.float32(time)))
        key = int(np.searchsorted(self.times, latest, side="right")) - 1
        if self.interpolation == "STEP" or key in (-1, len(self.times) - 1):
            return np.asarray(keyed[max(key, 0)])
        span = self.times[key + 1] - self.times[key]
        share, start, end = max(time - self.times[key], 0) / span, keyed[key], keyed[key + 1]
        if self.interpolation == "CUBICSPLINE":
            leaving, arriving = self.values[key, _OUT_TANGENT], self.values[key + 1, _IN_TANGENT]
            return _hermite(start, span * leaving, end, span * arriving, share)
        if self.path == "rotation":
            return _slerp(start, end, share)
        return np.asarray(start + share * (end - start))


def read_channels(gltf: Gltf, animation: Json) -> Iterator[Channel]:
    """Yield the channels that move geometry."""
    for channel in animation["channels"]:
        node, path = _target(gltf, channel["target"])
        if node is None:
            continue
        samplers, index = animation["samplers"], channel["sampler"]
        if index not in range(len(samplers)):
            raise ValueError(f"it refers to samplers[{index!r}], which is out of range")
        yield _channel(gltf, gltf.index("nodes", node), path, samplers[int(index)])


def key_times(gltf: Gltf, accessor: int) -> Floats:
    times = read_accessor(gltf, accessor, "the times of keys").astype(np.float64).ravel()
    if not (len(times) and np.isfinite(times).all() and (np.diff(times) >= 0).all()):
        raise ValueError("the times of its keys are missing, not finite, or not in order")
    return times


def _target(gltf: Gltf, target: Json) -> tuple[int | None, str]:
    """Return the node and the property that a channel sets, or no node if it moves nothing."""
    if target["path"] in _WIDTHS:
        return target.get("node"), target["path"]
    pointer = target.get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer", "")
    if found := _POINTER.fullmatch(pointer):
        return int(found[1]), found[2]
    if not pointer or _POINTER.match(pointer) or pointer.startswith("/meshes/"):
        gltf.context.note(f"the channel for {pointer or target['path']!r} is left out", lossy=True)
    return None, ""


def _channel(gltf: Gltf, node: int, path: str, sampler: Json) -> Channel:
    interpolation = sampler.get("interpolation", "LINEAR")
    if interpolation not in _VALUES_PER_KEY:
        raise ValueError(f"it has the unknown interpolation {interpolation!r}")
    times = key_times(gltf, sampler["input"])
    values = read_accessor(gltf, sampler["output"], "the values of keys").astype(np.float64)
    shape = len(times), _VALUES_PER_KEY[interpolation]
    width, extra = divmod(values.size, math.prod(shape))
    if extra or not width or _WIDTHS[path] not in (None, width):
        raise ValueError(f"the {len(values)} values of a {path} do not fit its {len(times)} keys")
    if not np.isfinite(values).all():
        raise ValueError(f"a key of a {path} is not finite")
    return Channel(node, path, interpolation, times, values.reshape(*shape, width))


def _hermite(start: Floats, leaving: Floats, end: Floats, arriving: Floats, t: float) -> Floats:
    eased = t * t * (3 - 2 * t)
    return start + eased * (end - start) + t * (1 - t) * ((1 - t) * leaving - t * arriving)


def _slerp(start: Floats, end: Floats, share: float) -> Floats:
    """Interpolate quaternions the short way round. The result's length is not 1."""
    start, end = (each / (math.hypot(*each) or 1) for each in (start, end))
    cosine = float(start @ end)
    if not (angle := math.acos(min(abs(cosine), 1))):
        return start
    toward = math.copysign(math.sin(share * angle), cosine)
    return math.sin((1 - share) * angle) * start + toward * end
