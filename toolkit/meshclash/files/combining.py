"""Combining scenes into one, in one unit, with one up axis and one origin."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshclash.files.options import DEFAULT_OPTIONS, LoadOptions
from meshclash.files.units import format_length
from meshclash.kernel.arrays import Floats
from meshclash.scene.axes import up_rotation
from meshclash.scene.georeference import Georeference
from meshclash.scene.info import SceneInfo
from meshclash.scene.names import unique_names, unused_names
from meshclash.scene.note import Note
from meshclash.scene.part import BODY_OF, Part
from meshclash.scene.relations import RELATIONS
from meshclash.scene.scene import Scene
from meshclash.scene.units import in_units, unit_factor


class Frame(NamedTuple):
    """The unit, the up axis and the place on the map that several scenes are brought to."""

    units: str | None
    display_units: str | None
    up: str | None
    georeference: Georeference | None


def combine(scenes: Sequence[Scene], options: LoadOptions = DEFAULT_OPTIONS) -> Scene:
    """Return the parts of all the scenes in order, with unique names, in one unit.

    That unit is `options.units`, or else the first one stated. A scene without a unit is taken in
    `options.assume_units`, or else in the display unit. A single scene is converted too. The
    ignored pairs of a scene without parts, as an SRDF file gives, apply to the other scenes.
    """
    frame = common_frame([scene._info for scene in scenes], options)
    placed = [_placed(scene, frame, options) for scene in scenes]
    return placed[0] if len(placed) == 1 else _joined(placed)


def common_frame(infos: Sequence[SceneInfo], options: LoadOptions) -> Frame:
    units = (info.units or options.assume_units for info in infos)
    written = ((i.display_units or i.units) if i.units else options.assume_units for i in infos)
    return Frame(
        options.units or next(filter(None, units), None),
        next(filter(None, written), options.units),
        next(filter(None, (info.up for info in infos)), None),
        next(filter(None, (info.georeference for info in infos)), None),
    )


def placement(info: SceneInfo, frame: Frame, options: LoadOptions) -> tuple[Floats, list[str]]:
    """Return the matrix that brings a scene into the frame, and each assumption and mismatch."""
    matrix, messages = _map_placement(info, frame.georeference)
    units = info.units or options.assume_units
    if units is None and (units := frame.display_units):
        messages.append(
            f"it states no unit, and was taken to be {in_units(units)}; "
            "if it is in another, give --assume-units"
        )
    if units and frame.units and units != frame.units:
        matrix[:3] *= unit_factor(units, frame.units)
    if info.up and frame.up and info.up != frame.up:
        own, common = info.up.upper(), frame.up.upper()
        if options.align_up:
            matrix = up_rotation(info.up, frame.up) @ matrix
            messages.append(f"it was turned from {own} up to {common} up")
        else:
            messages.append(
                f"its up axis is {own}, but an earlier file's is {common}; "
                "give --align-up to turn it to match"
            )
    return matrix, messages


def _map_placement(info: SceneInfo, common: Georeference | None) -> tuple[Floats, list[str]]:
    """Return the matrix from a scene's coordinates to the common ones, in the scene's unit."""
    own = info.georeference
    if common is None or own == common:
        return np.eye(4), []
    if own is None:
        return np.eye(4), [
            "it states no place on a map, and was taken to share the coordinates of the first "
            "file that does"
        ]
    matrix, messages = own.relative_to(common), []
    if own.crs and common.crs and own.crs != common.crs:
        messages.append(
            f"its map is {own.crs!r}, but an earlier file's is {common.crs!r}; "
            "they were taken for the same, so check that the models line up"
        )
    if own.matrix == common.matrix:
        return np.eye(4), messages
    distance = format_length(math.hypot(*matrix[:3, 3]), "m")
    angle = math.degrees(math.atan2(matrix[1, 0], matrix[0, 0]))
    messages.append(
        f"it was moved by {distance} and turned by {angle:.4g} degrees, "
        "because its origin lies elsewhere on the map than an earlier file's"
    )
    matrix[:3, 3] *= unit_factor("m", info.units or "m")
    return matrix, messages


def _placed(scene: Scene, frame: Frame, options: LoadOptions) -> Scene:
    if _has_only_pairs(scene):
        return scene
    matrix, messages = placement(scene._info, frame, options)
    if not messages and (scene.units, scene.display_units) == (frame.units, frame.display_units):
        return scene
    placed = scene.transformed(matrix)
    placed.units, placed.display_units = frame.units, frame.display_units
    placed.georeference = frame.georeference
    placed.notes += tuple(Note(scene._info.path or "the scene", text) for text in messages)
    return placed


def _joined(scenes: Sequence[Scene]) -> Scene:
    renamings = _renamings(scenes)
    parts = [[_renamed(part, names) for part in s] for s, names in zip(scenes, renamings)]
    joined = Scene(_with_relations_apart(parts))
    joined._info = SceneInfo.merged([s._info.renamed(names) for s, names in zip(scenes, renamings)])
    joined.ignored |= {
        pair for s, names in zip(scenes, renamings) for pair in _ignored_patterns(s, names, joined)
    }
    for scene in scenes:
        if _has_only_pairs(scene):
            pairs = _pairs_among(scene.ignored, renamings)
            joined.ignored |= pairs
            message = f"the pairs of parts that it disables are not checked: {len(pairs):,} in all"
            joined.notes += (Note(scene._info.path or "the scene", message),)
    return joined


def _has_only_pairs(scene: Scene) -> bool:
    return bool(scene.ignored) and not len(scene)


def _pairs_among(
    pairs: set[frozenset[str]], renamings: Sequence[dict[str, str]]
) -> set[frozenset[str]]:
    """Find pairs of names in each scene that has both, or else among the names of all parts."""
    every = {name for names in renamings for name in names.values()}
    found: set[frozenset[str]] = set()
    for pair in pairs:
        within = {frozenset(names[n] for n in pair) for names in renamings if pair <= names.keys()}
        found |= within or ({pair} if pair <= every else set())
    return found


def _with_relations_apart(scenes: Sequence[Sequence[Part]]) -> Iterator[Part]:
    """Yield all parts. A file given again gets new relations: two robots do not share joints."""
    earlier: set[Path] = set()
    for number, parts in enumerate(scenes):
        for part in parts:
            if RELATIONS in part.metadata and part.source and part.source.path in earlier:
                own = " ".join(f"{name}#{number}" for name in part.metadata[RELATIONS].split())
                part = replace(part, metadata={**part.metadata, RELATIONS: own})
            yield part
        earlier.update(part.source.path for part in parts if part.source)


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
