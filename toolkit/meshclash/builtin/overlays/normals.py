"""The overlay `normals`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

import meshclash as mc
from meshclash.builtin._arrays import Floats
from meshclash.builtin.overlays._marks import size_of
from meshclash.editor import (
    Choice,
    Colors,
    Drawing,
    Lines,
    Overlay,
    OverlayContext,
    Slider,
    transformed,
)

_MAX_NORMALS = 20_000  # for each part; more would hide the surface


class Normals(Overlay):
    name = "normals"
    help = "The face or vertex normals of the selected parts, or of all parts."
    controls = (
        Choice("of", ("faces", "vertices"), "A vertex has the file's normal, or its faces' mean."),
        Slider("length", 0.5, 20.0, 3.0, "In percent of the part's size."),
    )

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        of, percent = context.settings["of"], context.settings["length"]
        for part in context.subjects:
            segments = context.cached(
                (part, of, percent), partial(_normal_segments, part, of, percent)
            )
            yield Lines(segments, Colors.CYAN if of == "faces" else Colors.VIOLET, width=1.0)


def _normal_segments(part: mc.Part, of: str, percent: float) -> Floats:
    mesh = part.mesh
    if of == "faces":
        origins, normals = mesh.vertices[mesh.faces].mean(axis=1), mesh.face_normals
    else:
        origins, normals = mesh.vertices, _vertex_normals(mesh)
    stride = max(1, math.ceil(len(origins) / _MAX_NORMALS))
    origins = transformed(part.pose, origins[::stride])
    normals = normals[::stride] @ np.linalg.inv(part.pose[:3, :3])
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    valid = lengths[:, 0] > 0
    offsets = normals[valid] / lengths[valid] * size_of(part) * percent / 100
    return np.stack([origins[valid], origins[valid] + offsets], axis=1)


def _vertex_normals(mesh: mc.Mesh) -> Floats:
    if mesh.normals is not None:
        return mesh.normals
    a, b, c = mesh.vertices[mesh.faces.T]
    sums = np.zeros_like(mesh.vertices)
    np.add.at(sums, mesh.faces, np.cross(b - a, c - a)[:, None])
    return sums
