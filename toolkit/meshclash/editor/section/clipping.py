"""Clips meshes and segments against a plane, by the method of Sutherland and Hodgman.

The results are for showing, and are computed in plain floating point.
"""

import numpy as np

from meshclash.editor.section.plane import Plane
from meshclash.kernel.arrays import Floats, Ints
from meshclash.mesh.mesh import Mesh


class ClippedFaces:
    """The faces of a mesh, split by a plane in the mesh's own coordinates.

    A face that the plane crosses has a lone corner on one side. The two edges from that corner
    each get a new vertex. A face that is not finite is dropped.
    """

    def __init__(self, mesh: Mesh, plane: Plane) -> None:
        self._mesh = mesh
        with np.errstate(invalid="ignore"):
            heights = plane.heights(mesh.vertices)
        # A vertex that is not finite counts as three, so that its faces are neither kept nor cut.
        weights = np.where(np.isfinite(heights), heights >= 0, 3)[mesh.faces]
        removed_count = weights[:, 0] + weights[:, 1] + weights[:, 2]
        self._whole = np.flatnonzero(removed_count == 0)
        self._crossed = np.flatnonzero((removed_count == 1) | (removed_count == 2))
        self._lone_kept = removed_count[self._crossed] == 2
        lone = (weights[self._crossed] != self._lone_kept[:, None]).argmax(axis=1)
        self._corners = mesh.faces[self._crossed[:, None], (lone[:, None] + np.arange(3)) % 3]
        # Each edge runs from its kept end, so both of its faces compute the very same point.
        ends = self._corners[:, :1], self._corners[:, 1:]
        self._kept_ends = np.where(self._lone_kept[:, None], *ends)
        self._removed_ends = np.where(self._lone_kept[:, None], *ends[::-1])
        below = heights[self._kept_ends]
        self._fractions = (below / (below - heights[self._removed_ends]))[..., None]

    def segments(self) -> Floats:
        """Return the (n, 2, 3) segments in the plane. On a closed mesh they join head to tail."""
        ends = self._on_edges(self._mesh.vertices)
        return np.where(self._lone_kept[:, None, None], ends, ends[:, ::-1])

    def kept(self) -> Mesh:
        """Return what lies on the kept side, with its normals, colours and textures."""
        mesh, (faces, origins) = self._mesh, self._kept_faces()
        attributes = {
            name: np.concatenate([values, self._on_edges(values).reshape(-1, values.shape[1])])
            for name in ("vertices", "uv", "normals", "colors")
            if (values := getattr(mesh, name)) is not None
        }
        return Mesh(
            faces=faces,
            materials=mesh.materials,
            face_material=mesh.face_material[origins],
            source_face=mesh.source_face[origins],
            precision=mesh.precision,
            **attributes,
        )

    def _on_edges(self, values: Floats) -> Floats:
        start = values[self._kept_ends]
        return np.asarray(start + self._fractions * (values[self._removed_ends] - start))

    def _kept_faces(self) -> tuple[Ints, Ints]:
        """Return the kept faces, and the mesh's face that each one comes from."""
        a, b, c = self._corners.T
        ab = len(self._mesh.vertices) + 2 * np.arange(len(a))
        tip, base = self._lone_kept, ~self._lone_kept
        faces = [
            self._mesh.faces[self._whole],
            np.column_stack([a, ab, ab + 1])[tip],
            np.column_stack([ab, b, c])[base],
            np.column_stack([ab, c, ab + 1])[base],
        ]
        origins = [self._whole, self._crossed[tip], self._crossed[base], self._crossed[base]]
        return np.concatenate(faces), np.concatenate(origins)


def clip_mesh(mesh: Mesh, plane: Plane, pose: Floats | None = None) -> Mesh:
    """Return what a plane keeps of a mesh at `pose`, in the mesh's own coordinates, uncapped."""
    return ClippedFaces(mesh, plane.in_frame(pose)).kept()


def clip_triangles(triangles: Floats, plane: Plane) -> Floats:
    """Return what a plane keeps of (n, 3, 3) triangles."""
    soup = Mesh(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3))
    kept = clip_mesh(soup, plane)
    return kept.vertices[kept.faces]


def clip_segments(segments: Floats, plane: Plane) -> Floats:
    """Return what a plane keeps of (n, 2, 3) segments."""
    heights = plane.heights(segments)
    partly_kept = (heights[:, 0] < 0) | (heights[:, 1] < 0)
    segments, heights = segments[partly_kept], heights[partly_kept]
    rows, ends = np.nonzero(heights >= 0)
    start, below = segments[rows, 1 - ends], heights[rows, 1 - ends]
    fractions = below / (below - heights[rows, ends])
    segments[rows, ends] = start + fractions[:, None] * (segments[rows, ends] - start)
    return segments
