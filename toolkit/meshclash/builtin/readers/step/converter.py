"""Tessellating with OpenCASCADE, in a child process, since a damaged file can crash or hang it."""

import json
import struct
from functools import lru_cache

import numpy as np

from meshclash import Material
from meshclash.builtin.readers._arrays import Array
from meshclash.builtin.readers.step.worker import to_glb
from meshclash.plugins import Patch, run_isolated

_MILLIMETRE = 1e-3  # cascadio takes its deflection in millimetres, and answers in metres
_GLB_START, _CHUNK_HEADER_SIZE = struct.Struct("<12xI4x"), 8
_DTYPES = {5123: "<u2", 5125: "<u4", 5126: "<f4"}
_TRIANGLES = 4


def convert(content: bytes, deflection: float, seconds: float) -> list[Patch]:
    """Tessellate a STEP file of one body, and return a patch for each face that got triangles.

    Raises `CrashError` if OpenCASCADE crashes, or runs out of time.
    """
    millimetres = deflection / _MILLIMETRE
    glb = run_isolated(to_glb, content, millimetres, library="OpenCASCADE", seconds=seconds)
    return _patches(glb) if glb else []


def _patches(glb: bytes) -> list[Patch]:
    """Read OpenCASCADE's GLB, whose arrays are packed and whose one mesh has no transform.

    The glTF reader is not used, because it takes milliseconds for each primitive, and here each
    face of the body is a primitive.
    """
    (length,) = _GLB_START.unpack_from(glb)
    end = _GLB_START.size + length
    document = json.loads(glb[_GLB_START.size : end].decode(errors="replace"))

    def rows(index: int) -> Array:
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        start = end + _CHUNK_HEADER_SIZE + view["byteOffset"] + accessor["byteOffset"]
        count = accessor["count"] * (3 if accessor["type"] == "VEC3" else 1)
        return np.frombuffer(glb, _DTYPES[accessor["componentType"]], count, start).reshape(-1, 3)

    materials = [
        _material(tuple(each.get("pbrMetallicRoughness", {}).get("baseColorFactor", [1] * 4)))
        for each in document.get("materials", ())
    ]
    return [
        Patch(
            rows(primitive["attributes"]["POSITION"]),
            rows(primitive["indices"]),
            normals=rows(primitive["attributes"]["NORMAL"]),
            materials=[materials[primitive["material"]]] if "material" in primitive else [],
        )
        for mesh in document.get("meshes", ())
        for primitive in mesh["primitives"]
        if primitive["mode"] == _TRIANGLES
    ]


@lru_cache(maxsize=1024)
def _material(color: tuple[float, ...]) -> Material:
    """Return a material that all the bodies of this colour share."""
    return Material(color=np.clip(color, 0, 1))
