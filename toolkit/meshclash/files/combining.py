"""Combining several scenes into one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meshclash.files.units import unit_factor
from meshclash.scene.info import SceneInfo
from meshclash.scene.names import unique_names
from meshclash.scene.scene import Scene


def combine(scenes: Sequence[Scene]) -> Scene:
    """Return the parts of all the scenes in order, with unique names, in the first stated unit.

    The poses of a scene in another unit are scaled. A scene without a unit is not scaled.
    """
    names = iter(unique_names([part.name for scene in scenes for part in scene]))
    renamings = [{part.name: next(names) for part in scene} for scene in scenes]
    combined = Scene()
    combined._info = SceneInfo.merged(
        [scene._info.renamed(new_names) for scene, new_names in zip(scenes, renamings)]
    )
    for scene, new_names in zip(scenes, renamings):
        factor = unit_factor(scene.units, combined.units) if scene.units and combined.units else 1.0
        row_scales = np.array([[factor], [factor], [factor], [1.0]])
        for part in scene:
            combined.add(replace(part, name=new_names[part.name], pose=part.pose * row_scales))
    return combined
