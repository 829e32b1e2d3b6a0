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

_MOST_DRAWN = 20_000  # on one part; more would only be fur


class Normals(Overlay):
    name = "normals"
    help = "Which way the faces or vertices of the selected parts point, or those of all."
    controls = (
        Choice("of", ("faces", "vertices"), "A vertex has the file's normal, or its faces' mean."),
        Slider("length", 0.5, 20.0, 3.0, "In percent of the part's size."),
    )

    def draw(self, context: OverlayContext) -> Iterator[Drawing]:
        of, percent = context.settings["of"], context.settings["length"]
        for part in context.subjects:
            spikes = context.cached((part, of, percent), partial(_spikes, part, of, percent))
            yield Lines(spikes, Colors.CYAN if of == "faces" else Colors.VIOLET, width=1.0)


def _spikes(part: mc.Part, of: str, percent: float) -> Floats:
    mesh = part.mesh
    if of == "faces":
        roots, normals = mesh.vertices[mesh.faces].mean(axis=1), mesh.face_normals
    else:
        roots, normals = mesh.vertices, _vertex_normals(mesh)
    every = max(1, math.ceil(len(roots) / _MOST_DRAWN))
    roots = transformed(part.pose, roots[::every])
    normals = normals[::every] @ np.linalg.inv(part.pose[:3, :3])
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    sound = lengths[:, 0] > 0
    reach = normals[sound] / lengths[sound] * size_of(part) * percent / 100
    return np.stack([roots[sound], roots[sound] + reach], axis=1)


def _vertex_normals(mesh: mc.Mesh) -> Floats:
    if mesh.normals is not None:
        return mesh.normals
    a, b, c = mesh.vertices[mesh.faces.T]
    sums = np.zeros_like(mesh.vertices)
    np.add.at(sums, mesh.faces, np.cross(b - a, c - a)[:, None])
    return sums
