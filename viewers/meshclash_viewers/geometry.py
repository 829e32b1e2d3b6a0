"""Converts drawings to Open3D geometry and materials.

Each drawing is moved and scaled to about the unit cube, where float32 is precise enough.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import open3d as o3d
from numpy.typing import ArrayLike, NDArray
from open3d.visualization import rendering
from PIL import Image, ImageDraw

from meshclash.editor import Color, Drawing, Label, Lines, Points, Solid, Triangles
from meshclash.editor.view.creases import corner_normals
from meshclash.kernel.arrays import Bools, Floats
from meshclash.mesh.material import Material
from meshclash.mesh.mesh import Mesh
from meshclash.plugins import escape_controls
from meshclash_viewers import fonts, theme

_MAX_SMOOTHED_FACES = 300_000  # beyond this the facets are about as small as pixels
_MAX_TEXTURE_SIZE = 4096
_MAX_LABEL_LENGTH = 160
_TEXTURE_LEVELS = [round(255 * theme.encoded(level / 255)) for level in range(256)] * 3
# Open3D reads UVs even if they were never set, and divides by their gradient. So every mesh is
# given UVs that vary.
_UV_PROJECTION = np.array([[0.31, 0.12], [0.17, 0.35], [-0.23, 0.29]])


class Model(NamedTuple):
    """Geometries with their materials, and the 4x4 matrix from their space to the drawing's."""

    pieces: list[tuple[Any, Any]]
    to_drawing: Floats


class Piece(NamedTuple):
    geometry: Any
    color: tuple[float, float, float, float]
    texture: Any | None


class Surface(NamedTuple):
    """A mesh split by material. It is converted once, however many parts use it."""

    pieces: list[Piece]
    to_drawing: Floats


def surface_of(mesh: Mesh) -> Surface:
    corners = mesh.vertices[mesh.faces]
    finite = np.asarray(np.isfinite(corners).all(axis=(1, 2)))
    local, to_drawing = _normalised(corners[finite])
    normals = _shading_normals(mesh, local, finite)
    pieces = []
    for material, chosen in _by_material(mesh, finite):
        faces = mesh.faces[finite][chosen]
        uv = texture = None
        if material.texture is not None and mesh.uv is not None:
            uv, texture = np.nan_to_num(mesh.uv[faces]), _texture(material.texture)
        geometry = _triangles(local[chosen], normals[chosen], uv)
        if mesh.colors is not None:
            colors = np.nan_to_num(mesh.colors[faces][..., :3], nan=1.0)
            geometry.vertex.colors = _tensor(colors.reshape(-1, 3))
        pieces.append(Piece(geometry, material.color, texture))
    return Surface(pieces, to_drawing)


def solid_model(solid: Solid, surface: Surface) -> Model:
    pieces = []
    for geometry, color, texture in surface.pieces:
        # A fully transparent material is drawn faintly, because its part can still be picked.
        opacity = solid.opacity * max(color[3], 0.25)
        record = _lit(solid.color or color[:3], opacity)
        if texture is not None and solid.opacity > 0.5:
            record.albedo_img = texture
        pieces.append((geometry, record))
    return Model(pieces, surface.to_drawing)


def flat_model(drawing: Points | Lines | Triangles, scaling: float) -> Model:
    items = drawing.positions
    local, to_drawing = _normalised(items[np.isfinite(items).all(axis=tuple(range(1, items.ndim)))])
    if isinstance(drawing, Points):
        geometry = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(local))
        geometry.paint_uniform_color((1, 1, 1))
    elif isinstance(drawing, Lines):
        # Open3D crashes on a line set whose segments all have zero length.
        local = local[np.abs(local[:, 0] - local[:, 1]).max(axis=1) > 1e-7]
        ends = np.arange(2 * len(local), dtype=np.int32).reshape(-1, 2)
        points = o3d.utility.Vector3dVector(local.reshape(-1, 3))
        geometry = o3d.geometry.LineSet(points, o3d.utility.Vector2iVector(ends))
    else:
        geometry = _triangles(local, _flat_normals(local))
    return Model([(geometry, flat_material(drawing, scaling))] if len(local) else [], to_drawing)


def flat_material(drawing: Points | Lines | Triangles, scaling: float) -> Any:
    if isinstance(drawing, Points):
        record = _unlit(drawing.color)
        record.point_size = drawing.size * scaling
    elif isinstance(drawing, Lines):
        record = _unlit(drawing.color, "unlitLine")
        record.line_width = drawing.width * scaling
    elif drawing.opacity == 1:
        record = _unlit(drawing.color)
    else:  # the unlit translucent shader crashes
        record = _lit(drawing.color, drawing.opacity)
    return record


def label_model(label: Label, scaling: float) -> Model:
    """Return a label's text on the unit square, with a matrix that scales it to pixels.

    Open3D's own labels are missing from screenshots, and support only Latin-1.
    """
    font, pad = fonts.font_for(label.text, round(fonts.SIZE * scaling)), round(5 * scaling)
    text = "\n".join(
        escape_controls(line)[:_MAX_LABEL_LENGTH] for line in label.text.split("\n")[:20]
    )
    right = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), text, font)[2]
    bottom = (text.count("\n") + 1) * (font.getbbox("A")[3] + 4)
    width, height = int(right) + 2 * pad, int(bottom) + pad
    image = Image.new("RGB", (width, height), theme.as_bytes(theme.BAR))
    ImageDraw.Draw(image).text((pad, pad // 2), text, theme.as_bytes(label.color), font)
    return Model(
        [(_image_mesh(np.array(image)), _unlit((1, 1, 1)))], np.diag([width, height, 1.0, 1.0])
    )


def _image_mesh(pixels: NDArray[np.uint8]) -> Any:
    """Build an image on the unit square from one rectangle for each run of equal pixels.

    A texture would be blurred by filtering.
    """
    height, width, _ = pixels.shape
    starts = np.ones((height, width), np.bool_)
    starts[:, 1:] = (pixels[:, 1:] != pixels[:, :-1]).any(axis=2)
    rows, lefts = np.nonzero(starts)
    lengths = np.diff(rows * width + lefts, append=height * width)
    across, up = np.array([[0, 1, 1, 0, 1, 0], [0, 0, 1, 0, 1, 1]])
    x, y = (
        (lefts[:, None] + lengths[:, None] * across) / width,
        1 - (rows[:, None] + 1 - up) / height,
    )
    corners = np.dstack([x, y, np.zeros_like(x)]).reshape(-1, 3, 3)
    geometry = _triangles(corners, _flat_normals(corners))
    geometry.vertex.colors = _tensor(pixels[rows, lefts].repeat(len(across), axis=0) / 255)
    return geometry


def source_of(drawing: Solid | Points | Lines | Triangles) -> Mesh | Floats:
    return drawing.mesh if isinstance(drawing, Solid) else drawing.positions


def key_of(drawing: Drawing) -> tuple[object, ...]:
    """Return a key that is equal for two drawings that have the same geometry and shader."""
    if isinstance(drawing, Label):
        return Label, drawing.text, drawing.color
    return type(drawing), id(source_of(drawing)), getattr(drawing, "opacity", 1.0)


def look_of(drawing: Drawing) -> tuple[object, ...]:
    """Return what a drawing's material depends on, besides its key."""
    return drawing.color, getattr(drawing, "width", None), getattr(drawing, "size", None)


def _normalised(points: Floats) -> tuple[Floats, Floats]:
    to_drawing = np.eye(4)
    if not len(points):
        return points, to_drawing
    low, high = points.reshape(-1, 3).min(axis=0), points.reshape(-1, 3).max(axis=0)
    size = (high - low).max() or 1.0
    to_drawing[:3, :3] *= size
    to_drawing[:3, 3] = (low + high) / 2
    return (points - to_drawing[:3, 3]) / size, to_drawing


def _by_material(mesh: Mesh, finite: Bools) -> Iterator[tuple[Material, Bools]]:
    indices = mesh.face_material[finite]
    for index in np.unique(indices):
        known = 0 <= index < len(mesh.materials)
        yield mesh.materials[index] if known else Material(), indices == index


def _shading_normals(mesh: Mesh, corners: Floats, finite: Bools) -> Floats:
    flat = _flat_normals(corners)
    if mesh.normals is not None:
        normals = mesh.normals[mesh.faces[finite]]
    elif 0 < len(corners) <= _MAX_SMOOTHED_FACES:
        normals = corner_normals(mesh)[finite]
    else:
        return flat
    # Files hold zero, NaN and backward normals, which would show as black.
    agree = (np.nan_to_num(normals) * flat).sum(axis=2, keepdims=True) > 0.05
    normals = np.where(agree, np.nan_to_num(normals), flat)
    return np.asarray(normals / np.linalg.norm(normals, axis=2, keepdims=True))


def _flat_normals(corners: Floats) -> Floats:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals[np.linalg.norm(normals, axis=1) == 0] = 0, 0, 1
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return np.repeat(normals[:, None], 3, axis=1)


def _triangles(corners: Floats, normals: Floats, uv: Floats | None = None) -> Any:
    points = corners.reshape(-1, 3)
    geometry = o3d.t.geometry.TriangleMesh()
    geometry.vertex.positions = _tensor(points)
    geometry.vertex.normals = _tensor(normals.reshape(-1, 3))
    geometry.vertex.colors = _tensor(np.ones_like(points))
    geometry.vertex.texture_uvs = _tensor(
        (points + 0.5) @ _UV_PROJECTION if uv is None else uv.reshape(-1, 2)
    )
    geometry.triangle.indices = np.arange(len(points), dtype=np.int32).reshape(-1, 3)
    return geometry


def _tensor(array: ArrayLike) -> Any:
    return o3d.core.Tensor(np.ascontiguousarray(array, np.float32))


def _texture(image: Image.Image) -> Any:
    copy = image.convert("RGB")
    copy.thumbnail((_MAX_TEXTURE_SIZE, _MAX_TEXTURE_SIZE))
    return o3d.geometry.Image(np.array(copy.point(_TEXTURE_LEVELS)))


def _unlit(color: Color, shader: str = "defaultUnlit") -> Any:
    record = rendering.MaterialRecord()
    record.shader, record.base_color = shader, theme.as_unlit(color)
    return record


def _lit(color: Color, opacity: float) -> Any:
    record = rendering.MaterialRecord()
    record.shader = "defaultLit" if opacity == 1 else "defaultLitTransparency"
    # The translucent shader multiplies by the opacity twice.
    record.base_color = (*(channel / max(opacity, 1e-3) for channel in color), opacity)
    record.base_roughness, record.base_reflectance = 0.5, 0.4 * opacity
    return record
