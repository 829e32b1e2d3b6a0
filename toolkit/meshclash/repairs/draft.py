"""A mesh under repair. Each mend takes a draft and returns another."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

from meshclash.kernel.arrays import Bools, Floats, Indices, Ints
from meshclash.kernel.lazy import lazy
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.solid.mending import edge_keys
from meshclash.mesh.topology import Topology

_PER_FACE = ("faces", "corners", "origin", "is_turned", "is_new", "is_two_sided")


@dataclass(frozen=True, eq=False)
class Draft:
    """Faces whose corners have a position and, apart from that, attributes such as UVs.

    Keeping the two apart lets a weld join two sides of a UV seam without merging their UVs.
    """

    mesh: Mesh  # as it was given
    faces: Indices  # index the mesh's vertices; those with equal coordinates count as one
    corners: Indices  # (m, 3): the row of `blend` that gives each corner its attributes
    blend: sparse.csr_array  # each row is a weighted mean of the mesh's vertices
    origin: Ints  # the mesh's face that each face is part of, or that a new face borders
    is_turned: Bools
    is_new: Bools  # whether the face fills a hole
    is_two_sided: Bools  # whether the face and its reversed copy are both kept
    changes: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # the mends that were not tried, and why

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        count, blend = len(mesh.faces), sparse.csr_array(sparse.identity(len(mesh.vertices)))
        flags = np.zeros((3, count), np.bool_)
        return cls(mesh, mesh._topology.faces, mesh._faces, blend, np.arange(count), *flags)

    @property
    def vertices(self) -> Floats:
        return self.mesh._vertices

    @lazy
    def topology(self) -> Topology:
        """The connectivity of the one-sided faces. The others count as collapsed, without edges."""
        faces = np.where(self.is_two_sided[:, None], self.faces[:, :1], self.faces)
        return Topology(faces, len(self.vertices))

    @lazy
    def distinct(self) -> Bools:
        """For each face, whether it is not a copy of an earlier one."""
        return np.asarray(self.topology.first_copy == np.arange(len(self.faces)))

    @lazy
    def distinct_topology(self) -> Topology:
        """The connectivity of the `distinct` faces. A copy of a face would hide its open edges."""
        if self.distinct.all():
            return self.topology
        return Topology(self.faces[self.distinct], len(self.vertices))

    @lazy
    def sorted_edges(self) -> Ints:
        """The key of each half-edge's two vertices, in ascending order."""
        return np.sort(edge_keys(self.faces, np.roll(self.faces, 1, axis=1)), axis=None)

    def counted(self, rule: str, count: int | np.integer) -> Self:
        """Record that `count` faults of a rule were mended."""
        total = self.changes.get(rule, 0) + int(count)
        return replace(self, changes={**self.changes, rule: total}) if count else self

    def noted(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def select(self, rows: Ints | Bools) -> Self:
        """Keep the faces at `rows`, which may repeat."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _PER_FACE})

    def without(self, faces: Bools, rule: str) -> Self:
        """Delete some faces, and count them under a rule."""
        return self.select(~faces).counted(rule, faces.sum()) if faces.any() else self

    def turned(self, faces: Bools) -> Self:
        """Reverse the winding of some faces."""
        if not faces.any():
            return self
        return replace(
            self,
            faces=np.where(faces[:, None], self.faces[:, ::-1], self.faces),
            corners=np.where(faces[:, None], self.corners[:, ::-1], self.corners),
            is_turned=self.is_turned ^ faces,
        )
