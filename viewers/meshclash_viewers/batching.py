"""Merges the drawings of a very large scene, since Open3D pays for each geometry in every frame."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from meshclash.editor import Drawing, Lines, Solid, transformed
from meshclash.kernel.arrays import Floats
from meshclash.mesh.mesh import Mesh

_Member = Lines | Solid

_MAX_MEMBERS = 250
_MAX_SIZE = 50_000  # faces or segments in one batch
_MAX_LOOSE = 4 * _MAX_MEMBERS  # so few stay as they are, and a dragged part is not merged again


class Batches:
    """A batch lasts for as long as all its members are drawn."""

    def __init__(self) -> None:
        self._members: dict[Drawing, Sequence[Drawing]] = {}

    def merged(self, drawings: Sequence[Drawing]) -> list[Drawing]:
        """Return fewer drawings that look the same."""
        wanted = set(drawings)
        self._members = {b: each for b, each in self._members.items() if wanted.issuperset(each)}
        groups: dict[Hashable, list[_Member]] = defaultdict(list)
        for drawing in self._loose(drawings):
            if isinstance(drawing, _Member) and (style := _style_of(drawing)):
                groups[style].append(drawing)
        if sum(map(len, groups.values())) > _MAX_LOOSE:
            runs = (run for group in groups.values() for run in _runs(group) if len(run) > 1)
            self._members |= {_joined(run): run for run in runs}
        return [*self._members, *self._loose(drawings)]

    def _loose(self, drawings: Sequence[Drawing]) -> list[Drawing]:
        covered = {member for members in self._members.values() for member in members}
        return [each for each in drawings if each not in covered]


def _style_of(drawing: _Member) -> Hashable:
    """Return what the members of a batch share, or `None` for a drawing that is never merged."""
    if isinstance(drawing, Lines):
        return Lines, drawing.color, drawing.width
    mesh = drawing.mesh
    is_plain = mesh.colors is None and not any(material.textured for material in mesh.materials)
    return (Solid, drawing.color) if is_plain and drawing.opacity == 1 else None


def _runs(group: Sequence[_Member]) -> Iterator[list[_Member]]:
    run: list[_Member] = []
    total = 0
    for drawing in group:
        size = len(drawing.mesh.faces if isinstance(drawing, Solid) else drawing.positions)
        if len(run) == _MAX_MEMBERS or total + size > _MAX_SIZE:
            yield run
            run, total = [], 0
        run.append(drawing)
        total += size
    yield run


def _joined(run: Sequence[Drawing]) -> Drawing:
    if lines := [each for each in run if isinstance(each, Lines)]:
        segments = np.concatenate([_in_world(each, each.positions) for each in lines])
        return Lines(segments, lines[0].color, width=lines[0].width)
    solids = [each for each in run if isinstance(each, Solid)]
    meshes = [solid.mesh for solid in solids]
    vertices = np.concatenate([_in_world(solid, solid.mesh.vertices) for solid in solids])
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts)])
    materials = dict.fromkeys(material for mesh in meshes for material in mesh.materials)
    numbers = {material: number for number, material in enumerate(materials)}
    # A face without a material has the number -1, which reads the last entry.
    used = [np.array([*map(numbers.get, m.materials), -1])[m.face_material] for m in meshes]
    mesh = Mesh(vertices, faces, materials=list(materials), face_material=np.concatenate(used))
    return Solid(mesh, solids[0].color)


def _in_world(drawing: _Member, points: Floats) -> Floats:
    return points if drawing.pose is None else transformed(drawing.pose, points)
