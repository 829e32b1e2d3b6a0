"""Making meshes, with their materials, of the polygons and the shapes that a stage has."""

from dataclasses import replace
from functools import cache, reduce

import numpy as np

from meshclash import Material, Mesh
from meshclash.builtin.readers._arrays import Array, Ints
from meshclash.builtin.readers.usd import shapes
from meshclash.builtin.readers.usd.records import Look, Polygons, Primvar, Shape
from meshclash.plugins import MaterialLoader, Patch, ReadContext, Triangulation, triangulate

_MAX_SHAPE_TRIANGLES = 1_000_000


class Meshes:
    """Makes each material once, and each tessellation of a shape once."""

    def __init__(self, context: ReadContext) -> None:
        self._context, self._loader = context, MaterialLoader(context)
        self._embedded: set[str] = set()
        self._material, self.of_shape = cache(self._make_material), cache(self._tessellate)

    def of_polygons(self, polygons: Polygons) -> Mesh:
        try:
            triangles = _triangles(polygons)
        except ValueError as error:
            raise ValueError(f"in {polygons.prim_path}, {error}") from None
        source_face, colors = triangles.source_face, polygons.colors
        patch = Patch(polygons.points, triangles.faces, source_face=source_face)
        looks, face_look = polygons.looks, polygons.face_look
        if colors and colors.per == "mesh":
            color, colors = tuple(colors.values[0].tolist()), None
            looks = tuple(look._replace(color=color) for look in looks or [Look("", None)])
        if colors and colors.per == "face" and not looks:
            patch = _with_primvars(patch, triangles, _mapped_uv(polygons), None)
            return patch.with_face_colors(colors.values[source_face].clip(0, 1)).to_mesh()
        return replace(
            _with_primvars(patch, triangles, _mapped_uv(polygons), colors),
            materials=[self._material(look) for look in looks],
            face_material=None if face_look is None else face_look[source_face],
        ).to_mesh()

    def _tessellate(self, shape: Shape, segments: int) -> Mesh:
        count = shapes.most_triangles(shape, segments)
        if count > _MAX_SHAPE_TRIANGLES:
            raise ValueError(
                f"a {shape.kind} would need {count:,} triangles for this chord error; "
                "choose a larger one"
            )
        self._context.limits.enforce("faces", count // 2)
        vertices, faces = shapes.tessellate(shape, segments)
        self._context.unpack(vertices.nbytes + faces.nbytes)
        materials = [self._material(shape.look)] if shape.look else []
        return Mesh(vertices, faces, materials=materials, precision=0)

    def _make_material(self, look: Look) -> Material:
        for image in (look.texture, *look.other_images):
            if image and image.content is not None and image.name not in self._embedded:
                self._loader.embed(image.name, image.content, image.name.rstrip("]"))
                self._embedded.add(image.name)
        return self._loader.make(
            look.name,
            look.color or (1, 1, 1),
            look.texture.name if look.texture else None,
            [image.name for image in look.other_images],
        )


def original_points(polygons: Polygons, mesh: Mesh) -> Ints:
    """Return the point that each vertex of the polygons' mesh is a copy of."""
    originals = np.arange(len(mesh.vertices))  # a point that no face uses keeps its number
    originals[mesh.faces] = _triangles(polygons).faces
    return originals


def _triangles(polygons: Polygons) -> Triangulation:
    """Triangulate the faces that are drawn. Corners and faces keep the file's numbers."""
    sizes, indices = polygons.sizes, polygons.indices
    drawn = sizes >= 3
    drawn[polygons.holes] = False
    if drawn.all():
        faces, corners, source_face = triangulate(polygons.points, indices, sizes)
    else:
        kept = np.flatnonzero(np.repeat(drawn, sizes))
        faces, corners, source_face = triangulate(polygons.points, indices[kept], sizes[drawn])
        corners, source_face = kept[corners], np.flatnonzero(drawn)[source_face]
    if polygons.is_left_handed:
        faces, corners = faces[:, [0, 2, 1]], corners[:, [0, 2, 1]]
    return Triangulation(faces, corners, source_face)


def _mapped_uv(polygons: Polygons) -> Primvar | None:
    """Return the UVs under the transform of the mesh's textures, if they all have the same one."""
    matrices = {look.uv_matrix for look in polygons.looks if look.texture}
    if polygons.uv is None or len(matrices) != 1 or None in matrices:
        return polygons.uv
    matrix = np.array(matrices.pop())
    return polygons.uv._replace(values=polygons.uv.values @ matrix[:, :2].T + matrix[:, 2])


def _with_primvars(
    patch: Patch, triangles: Triangulation, uv: Primvar | None, colors: Primvar | None
) -> Patch:
    """Give each vertex a UV and a colour. A vertex is split where its corners have several."""
    given = [each for each in (uv, colors) if each]
    if not (given and len(patch.faces)):
        return patch
    if all(each.per == "vertex" for each in given):
        rows = np.hstack([each.values for each in given])
    else:
        corner_rows = np.hstack([_at_corners(each, triangles) for each in given])
        kept, faces, rows = _split_vertices(patch.faces.ravel(), corner_rows, len(patch.vertices))
        patch = patch.reindexed(kept, faces.reshape(-1, 3))
    if uv:
        patch, rows = replace(patch, uv=rows[:, :2]), rows[:, 2:]
    return patch.with_vertex_colors(rows.clip(0, 1)) if colors else patch


def _at_corners(primvar: Primvar, triangles: Triangulation) -> Array:
    """Return a primvar's row for each corner of each triangle."""
    if primvar.per == "mesh":
        return np.repeat(primvar.values, triangles.faces.size, axis=0)
    if primvar.per == "face":
        return np.repeat(primvar.values[triangles.source_face], 3, axis=0)
    rows = triangles.faces if primvar.per == "vertex" else triangles.corners
    return primvar.values.take(rows.ravel(), axis=0)


def _split_vertices(corners: Array, values: Array, count: int) -> tuple[Ints, Array, Array]:
    """Return the old index of each new vertex, each corner's new vertex, and each vertex's row.

    Each vertex takes the row of one of its corners. Only the corners that differ, as along a seam,
    are sorted. Their vertices go after the file's own, which so keep their numbers.
    """
    chosen = np.zeros(count, np.intp)
    chosen[corners] = np.arange(len(corners))
    rows = values.take(chosen, axis=0)
    differing = np.flatnonzero(reduce(np.logical_or, (rows.take(corners, axis=0) != values).T))
    keys = np.column_stack([corners[differing], values[differing]]).astype(np.float64)
    records = keys.view(f"V{keys.itemsize * keys.shape[1]}").ravel()
    _, first, copy = np.unique(records, return_index=True, return_inverse=True)
    added, renumbered = differing[first], corners.copy()
    renumbered[differing] = count + copy
    kept = np.concatenate([np.arange(count), corners[added]])
    return kept, renumbered, np.vstack([rows, values[added]])
