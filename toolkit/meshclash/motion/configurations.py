"""Convert and check a user's configurations: arrays, or dicts from joints' names to values."""

import math
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from meshclash.errors import ArgumentError, NotFoundError
from meshclash.kernel.arguments import MAX_MAGNITUDE, as_floats, broadcast
from meshclash.kernel.arrays import Floats
from meshclash.motion.joint import Joint, JointLimitWarning
from meshclash.motion.linkage import Linkage, unknown_joint

Configurations = ArrayLike | Mapping[str, ArrayLike] | Sequence[Mapping[str, float]]

_USER_FRAME = 4  # above `_report`, `read` and a method of `Scene`


def flattened(configurations: Floats) -> tuple[tuple[int, ...], Floats]:
    """Return a stack's leading shape, and its configurations as rows."""
    *shape, columns = configurations.shape
    return tuple(shape), configurations.reshape(math.prod(shape), columns)


class ConfigurationReader:
    """Turns what a user gives into an array whose last axis has a value for each free joint."""

    def __init__(self, linkage: Linkage) -> None:
        self._linkage = linkage
        self._names = list(linkage.free)
        limits = np.array([(j.lower, j.upper) for j in linkage.free.values()]).reshape(-1, 2)
        self._lower, self._upper = limits.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE).T

    def read(self, given: Configurations, argument: str, *, single: bool = False) -> Floats:
        """Convert one configuration or a stack. A joint that a dict does not name is at 0."""
        if isinstance(given, Mapping):
            values = self._from_dict(given, argument)
        elif isinstance(given, list | tuple) and given and isinstance(given[0], Mapping):
            values = as_floats([self._from_dict(each, argument) for each in given], argument)
        else:
            values = self._from_array(as_floats(given, argument), argument)  # type: ignore[arg-type]
        if single and values.ndim > 1:
            raise ArgumentError(f"{argument} must be one configuration, not a stack of them")
        within = (self._lower <= values) & (values <= self._upper)
        # A joint that is left at 0 is at rest, even if its limits exclude 0.
        if not within.all() and (faults := np.argwhere(~within & (values != 0)).tolist()):
            self._report(values, faults, argument)
        return values

    def _from_array(self, values: Floats, argument: str) -> Floats:
        count = len(self._names)
        if values.ndim == 0 and count == 1:
            return values.reshape(1)
        if values.shape[-1:] == (count,):
            return values
        if values.shape == (0,):
            return values.reshape(0, count)
        joints = f"one for each of {', '.join(self._names)}" if count else "as there are no joints"
        raise ArgumentError(
            f"{argument} must have {count} column{'s' * (count != 1)}, {joints}, "
            f"but its shape is {values.shape}"
        )

    def _from_dict(self, given: object, argument: str) -> Floats:
        if not isinstance(given, Mapping):
            raise ArgumentError(f"{argument} must be all dicts or all arrays")
        for name in given:
            self.free_joint(name)
        columns = {name: (as_floats(v, f"the value of {name!r}"), 0) for name, v in given.items()}
        shape, flat = broadcast(**columns)
        values = np.zeros((math.prod(shape), len(self._names)))
        for name, column in zip(columns, flat):
            values[:, self._names.index(name)] = column
        return values.reshape(*shape, len(self._names))

    def free_joint(self, name: str) -> Joint:
        """Return the joint with this name. Refuse one that is unknown, fixed or a mimic."""
        if (joint := self._linkage.joints.get(name)) is None:
            raise NotFoundError(unknown_joint(name, self._names))
        if name not in self._linkage.free:
            cause = f"it mimics {joint.mimic!r}" if joint.mimic else "it is fixed"
            raise ArgumentError(f"joint {name!r} takes no value: {cause}")
        return joint

    def _report(self, values: Floats, faults: list[list[int]], argument: str) -> None:
        """Refuse a value that is not finite, or else warn of the first that is beyond a limit."""
        invalid = np.argwhere(~(np.abs(values) <= MAX_MAGNITUDE)).tolist()
        *row, column = index = (invalid or faults)[0]
        joint = self._linkage.free[self._names[column]]
        fault = f"{argument}{row or ''}: joint {joint.name!r} is {values[tuple(index)]}"
        if invalid:
            raise ArgumentError(f"{fault}; it must be finite and at most {MAX_MAGNITUDE:g} in size")
        message = f"{fault}, beyond its limits {joint.lower} to {joint.upper}; it is used as given"
        warnings.warn(message, JointLimitWarning, stacklevel=_USER_FRAME)
