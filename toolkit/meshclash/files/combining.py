"""Combining scenes into one, in one unit and with one up axis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from meshclash.files.options import DEFAULT_OPTIONS, LoadOptions
from meshclash.files.units import unit_factor
from meshclash.kernel.arrays import Floats
from meshclash.scene.axes import up_rotation
from meshclash.scene.info import SceneInfo
from meshclash.scene.names import unique_names, unused_names
from meshclash.scene.note import Note
from meshclash.scene.part import BODY_OF, Part
from meshclash.scene.scene import Scene


def combine(scenes: Sequence[Scene], options: LoadOptions = DEFAULT_OPTIONS) -> Scene:
    """Return the parts of all the scenes in order, with unique names, in one unit.

    That unit is `options.units`, or else the first one stated. A scene without a unit is taken in
    `options.assume_units`, or else in the display unit. A single scene is converted too.
    """
    stated = [scene.display_units or options.assume_units for scene in scenes]
    display = next(filter(None, stated), options.units)
    units = options.units or next(
        filter(None, (scene.units or options.assume_units for scene in scenes)), None
    )
    up = next(filter(None, (scene.up for scene in scenes)), None)
    placed = [_placed(scene, options, units, display, up) for scene in scenes]
    return placed[0] if len(placed) == 1 else _joined(placed)


def _placed(
    scene: Scene, options: LoadOptions, units: str | None, display: str | None, up: str | None
) -> Scene:
    """Bring a scene to the common unit and up axis, and note each assumption and mismatch."""
    messages, matrix = [], np.eye(4)
    own_units = scene.units or options.assume_units or display
    if own_units and not (scene.units or options.assume_units):
        messages.append(
            f"it states no unit, and was taken to be in {own_units}; "
            "if it is in another, give --assume-units"
        )
    if own_units and units and own_units != units:
        matrix[:3] *= unit_factor(own_units, units)
    if scene.up and up and scene.up != up:
        if options.align_up:
            matrix = up_rotation(scene.up, up) @ matrix
            messages.append(f"it was turned from {scene.up.upper()} up to {up.upper()} up")
        else:
            messages.append(
                f"its up axis is {scene.up.upper()}, but an earlier file's is {up.upper()}; "
                "it was not turned, which --align-up would do"
            )
    if not messages and (scene.units, scene.display_units) == (units, display):
        return scene
    placed = _transformed(scene, matrix)
    placed.units, placed.display_units = units, display
    placed.notes += tuple(Note(_file_of(scene), message) for message in messages)
    return placed


def _transformed(scene: Scene, matrix: Floats) -> Scene:
    """Return a copy of the scene, with `matrix` applied to everything that is in world space."""
    if np.array_equal(matrix, np.eye(4)):
        return scene.copy()
    return scene.with_parts(replace(part, pose=matrix @ part.pose) for part in scene)


def _file_of(scene: Scene) -> str:
    return scene._info.path or "the scene"


def _joined(scenes: Sequence[Scene]) -> Scene:
    renamings = _renamings(scenes)
    joined = Scene(_renamed(part, names) for s, names in zip(scenes, renamings) for part in s)
    joined._info = SceneInfo.merged([s._info.renamed(names) for s, names in zip(scenes, renamings)])
    joined.ignored |= {
        pair for s, names in zip(scenes, renamings) for pair in _ignored_patterns(s, names, joined)
    }
    return joined


def _renamings(scenes: Sequence[Scene]) -> list[dict[str, str]]:
    """Map each scene's names to unique ones. A part that was split keeps its place in the order.

    So a part has the same name whether or not the others are split.
    """
    wholes = [dict.fromkeys(_whole_name(part, scene) for part in scene) for scene in scenes]
    bodies = [[p.name for p in scene if p.name not in own] for scene, own in zip(scenes, wholes)]
    taken = unique_names([name for own in wholes for name in own])
    new_wholes = iter(taken)
    new_bodies = iter(unused_names([name for own in bodies for name in own], taken))
    return [
        {name: next(new_wholes) for name in whole} | {name: next(new_bodies) for name in body}
        for whole, body in zip(wholes, bodies)
    ]


def _whole_name(part: Part, scene: Scene) -> str:
    whole = part.metadata.get(BODY_OF, part.name)
    return part.name if whole in scene else whole


def _renamed(part: Part, names: dict[str, str]) -> Part:
    whole = part.metadata.get(BODY_OF)
    if whole is not None and names[whole] != whole:
        part = replace(part, metadata={**part.metadata, BODY_OF: names[whole]})
    return part if names[part.name] == part.name else replace(part, name=names[part.name])


def _ignored_patterns(
    scene: Scene, names: dict[str, str], joined: Scene
) -> Iterator[frozenset[str]]:
    """Yield the scene's ignored pairs that hold patterns.

    A pattern that would match other parts in the joined scene is replaced by its own parts' names.
    """

    def equivalent(pattern: str) -> list[str]:
        if pattern in names:
            return [names[pattern]]
        own = [names[name] for name in scene.select(pattern)]
        return [pattern] if own and joined.select(pattern) == own else own

    for a, b in scene._ignored_patterns():
        yield from map(frozenset, product(equivalent(a), equivalent(b)))
