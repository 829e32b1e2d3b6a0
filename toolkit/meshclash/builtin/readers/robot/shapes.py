"""A link's shapes, and joining them into one mesh in the link's frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from meshclash import LoadError, Material, Mesh
from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.robot.package import Package
from meshclash.builtin.readers.usd import shapes as tessellation
from meshclash.builtin.readers.usd.records import Shape as Primitive
from meshclash.plugins import LoadOptions, Patch, ReadContext, unit_factor

Color = tuple[float, ...]

_MAX_PRIMITIVE_TRIANGLES = 5_000_000
_Z = 2


@dataclass(frozen=True, eq=False)
class Shape:
    """A primitive, a mesh or a mesh file's URI. `matrix` takes it to its link's frame."""

    source: Primitive | Mesh | str
    matrix: Floats
    color: Color | None = None

    def placed(self, matrix: Floats, color: Color | None = None) -> Shape:
        return Shape(self.source, matrix @ self.matrix, color or self.color)


def has_only_intended_borders(shapes: Sequence[Shape]) -> bool:
    """Test whether the shapes include a plane, and no mesh that could have a hole."""
    kinds = {shape.source.kind if isinstance(shape.source, Primitive) else "" for shape in shapes}
    return "Plane" in kinds and "" not in kinds


def scaling(factors: Sequence[float] | Floats) -> Floats:
    return np.diag([*factors, 1.0])


def box(sides: Floats) -> Shape:
    return Shape(Primitive("Cube", _Z, (1.0,), None), scaling(sides))


def rectangle(width: float, length: float) -> Shape:
    return Shape(Primitive("Plane", _Z, (width, length), None), np.eye(4))


def ellipsoid(radii: Sequence[float] | Floats) -> Shape:
    return Shape(Primitive("Sphere", _Z, (1.0,), None), scaling(radii))


def cylinder(radius: float, length: float) -> Shape:
    return Shape(
        Primitive("Cylinder", _Z, (1.0, 1.0, 1.0), None), scaling([radius, radius, length])
    )


def capsule(radius: float, length: float) -> Shape:
    """Make a capsule along z. `length` is that between the centres of its ends."""
    ratio = length / radius if radius else 0.0
    return Shape(Primitive("Capsule", _Z, (ratio, 1.0, 1.0), None), scaling([radius] * 3))


class LinkMesh(NamedTuple):
    mesh: Mesh | None
    chord_error: float  # in metres; 0 if it has no round primitive


class _Piece(NamedTuple):
    mesh: Mesh
    matrix: Floats
    color: Color | None
    chord_error: float = 0.0


class LinkMeshes:
    """Makes the meshes of one robot's links. Links with the same shapes share a mesh."""

    def __init__(self, context: ReadContext, package: Package) -> None:
        self._context, self._package = context, package
        self._chord_error = context.options.chord_error_in("m")
        self._tessellated = cache(self._tessellate)
        self._material = cache(lambda color: Material(color=np.clip(color, 0, 1)))
        self._joined: dict[object, Mesh] = {}
        self._faces = 0

    def of(self, link: str, shapes: Sequence[Shape]) -> LinkMesh:
        pieces = [piece for shape in shapes for piece in self._pieces(link, shape)]
        if not pieces:
            return LinkMesh(None, 0.0)
        self._faces += sum(len(piece.mesh.faces) for piece in pieces)
        self._context.limits.enforce("faces", self._faces)
        key = tuple((piece.mesh, piece.matrix.tobytes(), piece.color) for piece in pieces)
        if key not in self._joined:
            self._context.unpack(sum(p.mesh.vertices.nbytes + p.mesh.faces.nbytes for p in pieces))
            self._joined[key] = Patch.join([self._patch(piece) for piece in pieces]).to_mesh()
        return LinkMesh(self._joined[key], max(piece.chord_error for piece in pieces))

    def _pieces(self, link: str, shape: Shape) -> list[_Piece]:
        if np.count_nonzero(shape.matrix[:3, :3].any(axis=0)) < 2:
            self._context.note(f"a shape of {link!r} has no size, and was left out")
            return []
        if isinstance(shape.source, Mesh):
            return [_Piece(shape.source, shape.matrix, shape.color)]
        if not isinstance(shape.source, str):
            return [self._primitive_piece(shape.source, shape)]
        try:
            return self._file_pieces(shape.source, shape)
        except LoadError:  # an extra is missing, and the error says how to install it
            raise
        except ValueError as error:
            hint = "; give --root to allow it" if "outside its own folder" in str(error) else ""
            self._context.note(f"the link {link!r} has lost a mesh: {error}{hint}", lossy=True)
            return []

    def _file_pieces(self, uri: str, shape: Shape) -> list[_Piece]:
        """Read a mesh file as ROS does: its unit counts if it has one, and its up axis does not."""
        options = LoadOptions(chord_error=self._chord_error and f"{self._chord_error}m")
        model = self._context.load(self._package.resolve(uri), options=options)
        if not len(model):
            raise ValueError(f"{uri!r} holds no faces")
        matrix = shape.matrix @ scaling([unit_factor(model.units or "m", "m")] * 3)
        return [_Piece(part.mesh, matrix @ part.pose, shape.color) for part in model]

    def _primitive_piece(self, primitive: Primitive, shape: Shape) -> _Piece:
        stretches = np.linalg.norm(shape.matrix[:3, :3], axis=0)
        scale = float(stretches[:_Z].max() if primitive.kind == "Cylinder" else stretches.max())
        segments = tessellation.DEFAULT_SEGMENTS
        if self._chord_error:
            segments = tessellation.segments_for(primitive, self._chord_error / scale)
        error = scale * tessellation.chord_error(primitive, segments)
        return _Piece(self._tessellated(primitive, segments), shape.matrix, shape.color, error)

    def _tessellate(self, primitive: Primitive, segments: int) -> Mesh:
        count = tessellation.most_triangles(primitive, segments)
        if count > _MAX_PRIMITIVE_TRIANGLES:
            raise ValueError(
                f"a {primitive.kind.lower()} would need {count:,} triangles for this chord error; "
                "choose a larger one"
            )
        return Mesh(*tessellation.tessellate(primitive, segments), precision=0)

    def _patch(self, piece: _Piece) -> Patch:
        """Move a piece into its link's frame. A mesh's own materials come before the robot's."""
        mesh, linear = piece.mesh, piece.matrix[:3, :3]
        patch = Patch(**{each.name: getattr(mesh, each.name) for each in fields(Patch)})
        if piece.color and not mesh.materials:
            patch = replace(patch, materials=[self._material(piece.color)], face_material=None)
        if np.array_equal(piece.matrix, np.eye(4)):
            return patch
        normals = None if mesh.normals is None else mesh.normals @ np.linalg.pinv(linear)
        return replace(
            patch,
            vertices=mesh.vertices @ linear.T + piece.matrix[:3, 3],
            faces=mesh.faces[:, ::-1] if np.linalg.det(linear) < 0 else mesh.faces,
            normals=None if normals is None else _unit_rows(normals),
            precision=mesh.precision * float(np.linalg.norm(linear, 2)),
        )


def _unit_rows(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
