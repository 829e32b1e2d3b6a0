"""Several scenes as one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meshclash.files.names import unique_names
from meshclash.files.units import unit_factor
from meshclash.scene.scene import Scene


def combine(scenes: Sequence[Scene]) -> Scene:
    """The parts of all the scenes, in order, in the first known unit, with distinct names.

    A scene in another unit has its poses scaled. One without a unit is taken as it is.
    """
    units = next((scene.units for scene in scenes if scene.units), None)
    names = iter(unique_names([part.name for scene in scenes for part in scene]))
    combined = Scene(units=units)
    for scene in scenes:
        factor = unit_factor(scene.units, units) if scene.units and units else 1.0
        rows = np.array([[factor], [factor], [factor], [1.0]])
        renamed = {part.name: next(names) for part in scene}
        for part in scene:
            combined.add(replace(part, name=renamed[part.name], pose=part.pose * rows))
        for pair in scene.ignored:
            if pair <= renamed.keys():
                combined.ignored.add(frozenset(renamed[name] for name in pair))
    return combined
