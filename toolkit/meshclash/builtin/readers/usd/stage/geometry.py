"""The attributes of meshes and of primitive shapes, as checked arrays."""

from typing import Any

import numpy as np
from pxr import UsdGeom

from meshclash.builtin.readers.usd.records import Array, Look, Polygons, Primvar, Shape
from meshclash.builtin.readers.usd.stage.looks import Looks
from meshclash.builtin.readers.usd.stage.remarks import Remarks
from meshclash.builtin.readers.usd.stage.skinning import Skin

# The attributes that give each shape its dimensions, in the order that `shapes.py` takes them.
SHAPE_ATTRIBUTES = {
    "Cube": ("size",),
    "Plane": ("width", "length"),
    "Sphere": ("radius",),
    "Cone": ("height", "radius"),
    "Cylinder": ("height", "radius", "radius"),
    "Cylinder_1": ("height", "radiusBottom", "radiusTop"),
    "Capsule": ("height", "radius", "radius"),
    "Capsule_1": ("height", "radiusBottom", "radiusTop"),
}
_PER = {
    "constant": "mesh",
    "uniform": "face",
    "vertex": "vertex",
    "varying": "vertex",
    "faceVarying": "corner",
}
_UV_SETS = ("st", "st0", "st_0", "UVMap", "uv")


def array_of(attribute: Any, time: Any, dtype: type) -> Array:
    """Return an attribute's value, which is empty if it has none."""
    value = attribute.Get(time)
    return np.zeros(0, dtype) if value is None else np.atleast_1d(np.asarray(value, dtype))


def read_points(prim: Any, skin: Skin | None, time: Any) -> Array:
    points = array_of(UsdGeom.Mesh(prim).GetPointsAttr(), time, np.float32).reshape(-1, 3)
    return skin.posed(points) if skin and len(points) else points


def read_polygons(
    prim: Any, looks: Looks, skin: Skin | None, remarks: Remarks, time: Any
) -> Polygons:
    mesh, path = UsdGeom.Mesh(prim), str(prim.GetPath())
    points = read_points(prim, skin, time)
    sizes = array_of(mesh.GetFaceVertexCountsAttr(), time, np.int32)
    indices = array_of(mesh.GetFaceVertexIndicesAttr(), time, np.int32)
    holes = array_of(mesh.GetHoleIndicesAttr(), time, np.int32)
    if sizes.min(initial=0) < 0 or sizes.sum() != len(indices):
        raise ValueError(f"the faceVertexCounts of {path} do not match its {len(indices)} indices")
    _check_faces(holes, len(sizes), f"the holeIndices of {path}")
    if not len(sizes):
        remarks.add("a mesh has no faces", path, lossy=len(points) > 0)
    elif mesh.GetSubdivisionSchemeAttr().Get() not in ("none", "bilinear"):
        remarks.add("a subdivision surface was read as its control cage", path)
    if sizes.min(initial=3) < 3:
        remarks.add("faces of under three corners were left out", path)
    used, face_look = _face_looks(prim, looks, len(sizes), time)
    counts = {"mesh": 1, "face": len(sizes), "vertex": len(points), "corner": len(indices)}
    primvars = _Primvars(prim, counts, remarks, time)
    return Polygons(
        path,
        points,
        sizes,
        indices,
        holes,
        is_left_handed=mesh.GetOrientationAttr().Get() == "leftHanded",
        uv=primvars.uv(used),
        colors=None if any(look.color for look in used) else primvars.colors(),
        looks=used,
        face_look=face_look,
    )


def read_shape(prim: Any, looks: Looks, time: Any) -> Shape:
    kind = prim.GetTypeName()
    dimensions = tuple(prim.GetAttribute(name).Get(time) for name in SHAPE_ATTRIBUTES[kind])
    axis = attribute.Get() if (attribute := prim.GetAttribute("axis")) else "Z"
    if axis not in ("X", "Y", "Z"):
        raise ValueError(f"the axis of {prim.GetPath()} is {axis!r}, and not X, Y or Z")
    if not all(isinstance(each, int | float) and 0 <= each < np.inf for each in dimensions):
        raise ValueError(f"a dimension of {prim.GetPath()} is negative or not a finite number")
    look = looks.bound(prim)
    if not (look and look.color) and (color := looks.display_color(prim)):
        look = (look or Look("", None))._replace(color=color)
    return Shape(kind.removesuffix("_1"), "XYZ".index(axis), dimensions, look)


def _face_looks(
    prim: Any, looks: Looks, face_count: int, time: Any
) -> tuple[tuple[Look, ...], Array | None]:
    """Return a mesh's materials, and the one of each face if GeomSubsets bind any."""
    whole = looks.bound(prim)
    used, face_look = {whole: 0} if whole else {}, None
    for subset in UsdGeom.Subset.GetGeomSubsets(UsdGeom.Imageable(prim), "face"):
        look = looks.bound(subset.GetPrim())
        if look and look != whole:
            faces = array_of(subset.GetIndicesAttr(), time, np.int32)
            _check_faces(faces, face_count, f"the indices of {subset.GetPath()}")
            if face_look is None:
                face_look = np.full(face_count, 0 if whole else -1, np.int32)
            face_look[faces] = used.setdefault(look, len(used))
    return tuple(used), face_look


def _check_faces(faces: Array, count: int, subject: str) -> None:
    if len(faces) and not 0 <= faces.min() <= faces.max() < count:
        raise ValueError(f"{subject} are out of range: there are {count} faces")


class _Primvars:
    """A mesh's UVs and display colours. One that does not fit the mesh is left out with a note."""

    def __init__(self, prim: Any, counts: dict[str, int], remarks: Remarks, time: Any) -> None:
        self._api, self._counts = UsdGeom.PrimvarsAPI(prim), counts
        self._remarks, self._time = remarks, time

    def uv(self, looks: tuple[Look, ...]) -> Primvar | None:
        """Return the set that a texture names, or else one with a usual name or a UV type."""
        own = {each.GetPrimvarName(): each for each in self._api.GetPrimvarsWithAuthoredValues()}
        typed = (name for name in own if own[name].GetTypeName().role == "TextureCoordinate")
        names = (*(look.uv_set for look in looks), *_UV_SETS, *typed)
        name = next((name for name in names if name in own), None)
        return None if name is None else self._read(own[name], columns=2)

    def colors(self) -> Primvar | None:
        """Return RGB rows, or RGBA ones if the opacity is given once or in the same way."""
        colors = self._read(self._api.FindPrimvarWithInheritance("displayColor"), columns=3)
        if colors is None:
            return None
        opacity = self._read(self._api.FindPrimvarWithInheritance("displayOpacity"), columns=1)
        if opacity is None or opacity.per not in ("mesh", colors.per):
            return colors
        alpha = np.broadcast_to(opacity.values, (len(colors.values), 1))
        return colors._replace(values=np.hstack([colors.values, alpha]))

    def _read(self, primvar: Any, columns: int) -> Primvar | None:
        if not (primvar and primvar.HasAuthoredValue()):
            return None
        if not len(values := array_of(primvar, self._time, np.float32)):
            return None
        if not primvar.GetTypeName().isArray:
            values = values[None]
        values = values.reshape(len(values), -1)[:, :columns]
        if primvar.IsIndexed():
            indices = array_of(primvar.GetIndicesAttr(), self._time, np.int32)
            in_range = len(indices) and 0 <= indices.min() <= indices.max() < len(values)
            values = values[indices] if in_range else values[:0]
        per = _PER.get(primvar.GetInterpolation(), "mesh")
        if values.shape != (self._counts[per], columns):
            text = f"the primvar {primvar.GetPrimvarName()} does not fit its mesh, and was left out"
            self._remarks.add(text, self._api.GetPath())
            return None
        return Primvar(values, per)
