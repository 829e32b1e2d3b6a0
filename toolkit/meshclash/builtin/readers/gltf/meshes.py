"""glTF meshes: the triangles of their primitives, in the pose that morph targets and skins give."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from meshclash import Mesh
from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.builtin.readers._deformation import (
    Influences,
    morphed,
    skinned_normals,
    skinned_points,
    unit_vectors,
)
from meshclash.builtin.readers.gltf.accessors import Attributes, accessor_steps, read_accessor
from meshclash.builtin.readers.gltf.document import Gltf, Json
from meshclash.builtin.readers.gltf.materials import Materials
from meshclash.builtin.readers.gltf.precision import (
    diagonal_of,
    has_only_small_integers,
    precision_of,
)
from meshclash.plugins import Patch

_POINTS_AND_LINES, _TRIANGLES, _STRIP, _FAN = (0, 1, 2, 3), 4, 5, 6
# A skin that moves no vertex by more than this share of the diagonal is in its bind pose. What
# remains is the rounding of its float32 matrices, about 16 roundings along a chain of joints.
_BIND_POSE_TOLERANCE = 1e-6

# The meshes without a skin that were made of a document, by their index and their morph weights.
MeshCache = dict[tuple[int, tuple[float, ...]], Mesh]


class Skin(NamedTuple):
    joint_matrices: Floats
    node_matrix: Floats  # the world matrix of the mesh's node, for primitives without joints


class Meshes:
    """Reads the meshes of one document."""

    def __init__(self, gltf: Gltf) -> None:
        self._gltf, self._materials = gltf, Materials(gltf)

    def patch(self, index: int, weights: Sequence[float], skin: Skin | None) -> Patch | None:
        """Join a mesh's primitives, morphed by `weights` and then skinned into world space."""
        stored, posed = [], []
        for primitive in self._gltf.item("meshes", index)["primitives"]:
            if self.has_faces(primitive):
                attributes = Attributes(self._gltf, primitive)
                patch, used = self.primitive_patch(primitive, attributes, weights)
                stored.append(patch)
                if skin is not None:
                    posed.append(_skinned(patch, self._vertex_matrices(attributes, skin)[used]))
        if not stored:
            return None
        rest = Patch.join(stored)
        if skin is None:
            return rest
        result = Patch.join(posed)
        moved = np.abs(result.vertices - rest.vertices).max(initial=0)
        return rest if moved <= _BIND_POSE_TOLERANCE * diagonal_of(rest.vertices) else result

    def has_faces(self, primitive: Json) -> bool:
        """Return whether a primitive has triangles. One that has none gets a note."""
        mode, note = primitive.get("mode", _TRIANGLES), self._gltf.context.note
        if mode in _POINTS_AND_LINES:
            note("its points and lines were left out")
        elif mode not in (_TRIANGLES, _STRIP, _FAN):
            note(f"its primitives of the unknown mode {mode!r} were left out", lossy=True)
        elif "POSITION" not in primitive["attributes"]:
            note("its primitives without positions were left out", lossy=True)
        else:
            return True
        return False

    def primitive_patch(
        self, primitive: Json, attributes: Attributes, weights: Sequence[float]
    ) -> tuple[Patch, Array | slice]:
        """Return a primitive's morphed patch, and which rows of its attributes the patch has."""
        vertices = attributes["POSITION"]
        indices = attributes["indices"] if "indices" in attributes else np.arange(len(vertices))
        mode = _TRIANGLES if attributes.is_draco else primitive.get("mode", _TRIANGLES)
        has_material = "material" in primitive and self._gltf.needs_materials
        patch = Patch(
            vertices,
            _triangles(indices.ravel(), mode),
            uv=self._materials.uv(primitive, attributes),
            normals=attributes.get("NORMAL"),
            materials=[self._materials.material(primitive["material"])] if has_material else [],
        )
        if "COLOR_0" in attributes:
            patch = patch.with_vertex_colors(attributes["COLOR_0"])
        if mode == _STRIP:
            patch = _without_joins(patch, "targets" in primitive or "JOINTS_0" in attributes)
        is_exact = vertices.dtype.kind != "f" and self._has_only_small_integers
        if not is_exact and (steps := attributes.position_steps()).any():
            patch = replace(patch, precision=precision_of(patch) + _half_diagonal(steps))
        patch = self._morphed(patch, primitive.get("targets", ()), weights)
        # Several primitives may share one large accessor, and each use only a few of its vertices.
        if patch.faces.size < len(vertices):
            used, corners = np.unique(patch.faces.ravel(), return_inverse=True)
            return patch.reindexed(used, corners.reshape(-1, 3)), used
        return patch, slice(None)

    @cached_property
    def _has_only_small_integers(self) -> bool:
        return has_only_small_integers(self._gltf)

    def _morphed(self, patch: Patch, targets: Sequence[Json], weights: Sequence[float]) -> Patch:
        if not targets or not any(weights):
            return patch
        gltf = self._gltf
        if len(targets) != len(weights):
            gltf.context.note(
                f"a mesh has {len(targets)} morph targets but {len(weights)} weights, "
                "which were paired in order"
            )
        active = [(target, weight) for target, weight in zip(targets, weights) if weight]

        def apply(name: str, rest: Array) -> Floats:
            having = [(target[name], weight) for target, weight in active if name in target]
            displacements = (read_accessor(gltf, index, "a morph target") for index, _ in having)
            return morphed(rest, displacements, (weight for _, weight in having))

        normals = None if patch.normals is None else unit_vectors(apply("NORMAL", patch.normals))
        result = replace(patch, vertices=apply("POSITION", patch.vertices), normals=normals)
        precision = max(precision_of(patch), precision_of(result))
        if patch.precision is not None:  # the targets of a quantised mesh are quantised too
            for target, weight in active:
                if "POSITION" in target:
                    steps = accessor_steps(gltf, target["POSITION"])
                    precision += abs(weight) * _half_diagonal(steps)
        return replace(result, precision=precision)

    def _vertex_matrices(self, attributes: Attributes, skin: Skin) -> Floats:
        """Return the 3x4 matrix that takes each vertex of a skinned primitive to the world."""
        vertex_count, context = len(attributes["POSITION"]), self._gltf.context
        context.unpack(vertex_count * skin.node_matrix[:3].nbytes)
        sets = list(takewhile(lambda number: f"JOINTS_{number}" in attributes, count()))
        if not sets:
            context.note("a skinned mesh has vertices without joints, which its node places")
            return np.broadcast_to(skin.node_matrix[:3], (vertex_count, 3, 4))
        joints = np.hstack([attributes[f"JOINTS_{number}"] for number in sets]).astype(np.int64)
        weights = np.hstack([attributes[f"WEIGHTS_{number}"] for number in sets])
        if joints.shape != weights.shape or len(joints) != vertex_count:
            raise ValueError("a skinned mesh's positions, joints and weights differ in number")
        if not weights.any(axis=1).all():
            context.note(
                "a skinned mesh has vertices without weight, which follow their first joint"
            )
        return Influences(joints, weights).blend(skin.joint_matrices)


def _half_diagonal(steps: Floats) -> float:
    """Return how far a point can be from the nearest point of a grid."""
    return float(np.linalg.norm(steps)) / 2


def _skinned(patch: Patch, matrices: Floats) -> Patch:
    if not np.isfinite(matrices).all():
        raise ValueError("a skin's weights or transforms are not finite")
    linear = matrices[:, :, :3]
    is_mirrored = np.linalg.det(linear).sum() < 0
    stretch = np.linalg.norm(linear, axis=1).max(initial=0)
    return replace(
        patch,
        vertices=skinned_points(patch.vertices, matrices),
        faces=patch.faces[:, ::-1] if is_mirrored else patch.faces,
        normals=None if patch.normals is None else skinned_normals(patch.normals, matrices),
        precision=precision_of(patch) * float(stretch),
    )


def _triangles(indices: Array, mode: int) -> Array:
    if indices.dtype.kind not in "iu":
        raise ValueError("a mesh's indices are not whole numbers")
    if mode == _TRIANGLES:
        if len(indices) % 3:
            raise ValueError(f"a mesh has {len(indices):,} corners, which is not three to a face")
        return indices.reshape(-1, 3)
    faces = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
    if mode == _FAN:
        faces[:, :1] = indices[:1] if len(faces) else 0
    else:
        faces[1::2] = faces[1::2, ::-1]
    return faces


def _without_joins(strip: Patch, can_deform: bool) -> Patch:
    """Drop the triangles with a repeated corner, which only join the pieces of a strip.

    A join may repeat a position under a new index. In a mesh that deforms, such corners can part.
    """
    corners = strip.faces[:, :, None] if can_deform else strip.vertices[strip.faces]
    is_join = (corners == np.roll(corners, 1, axis=1)).all(axis=2).any(axis=1)
    return replace(strip, faces=strip.faces[~is_join], source_face=np.flatnonzero(~is_join))
