"""Choosing a writer by a file's ending, and bringing a scene into the format's unit and up axis."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from meshclash.files.units import unit_factor
from meshclash.files.writers import threemf
from meshclash.files.writers.gltf import write_gltf
from meshclash.files.writers.obj import write_obj
from meshclash.files.writers.output import Output
from meshclash.files.writers.ply import write_ply
from meshclash.files.writers.stl import write_stl
from meshclash.scene.axes import up_rotation
from meshclash.scene.scene import Scene


class Format(NamedTuple):
    write: Callable[[Scene, PurePath], Output]
    units: Sequence[str] = ()  # those that it can state, its default first
    up: str | None = None

    def framed(self, scene: Scene, units: str | None) -> tuple[Scene, list[str]]:
        """Convert a scene to `units`, if the format allows them, and to the format's up axis.

        Return it with a note of each assumption and each conversion.
        """
        matrix, notes = np.eye(4), []
        if self.units and units not in self.units:
            units = self.units[0]
        if scene.units and units:
            matrix[:3] *= unit_factor(scene.units, units)
        elif units:
            notes.append(f"it states no unit, and was written as {units}; give --assume-units")
        if scene.up and self.up and scene.up != self.up:
            matrix = up_rotation(scene.up, self.up) @ matrix
            notes.append(f"it was turned from {scene.up.upper()} up to {self.up.upper()} up")
        framed = scene.with_parts(replace(part, pose=matrix @ part.pose) for part in scene)
        framed.units, framed.up = units, self.up or scene.up
        return framed, notes


FORMATS = {
    ".glb": Format(write_gltf, ("m",), "y"),
    ".gltf": Format(write_gltf, ("m",), "y"),
    ".obj": Format(write_obj),
    ".stl": Format(write_stl),
    ".ply": Format(write_ply),
    ".3mf": Format(threemf.write_3mf, tuple(threemf.UNITS), "z"),
}
