"""Writing a scene as Wavefront OBJ, with an MTL file and its textures."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

import numpy as np

from meshclash.files.writers.features import STRUCTURE
from meshclash.files.writers.output import (
    Output,
    image_format,
    in_world,
    lines,
    printable,
    shared_vertices,
)
from meshclash.kernel.arrays import Ints
from meshclash.mesh.material import Material
from meshclash.mesh.mesh import Mesh
from meshclash.scene.names import unique_names
from meshclash.scene.scene import Scene

# A face's corner, by whether it has a UV and whether it has a normal.
_CORNERS = {(0, 0): " %d", (1, 0): " %d/%d", (0, 1): " %d//%d", (1, 1): " %d/%d/%d"}
# OBJ cannot end the use of a material, so later faces without one get this.
_PLAIN = Material(name="default")


def write_obj(scene: Scene, name: PurePath, libraries: Sequence[str] = ()) -> Output:
    """Write the scene. If `libraries` name MTL files that define its materials, none is written."""
    materials = list(dict.fromkeys(each for part in scene for each in part.mesh.materials))
    if materials and any((part.mesh.face_material < 0).any() for part in scene):
        materials.append(_PLAIN)
    given = [printable(material.name).strip() or "material" for material in materials]
    names = dict(zip(materials, given if libraries else unique_names(given)))
    companions: dict[str, bytes] = {}
    if materials and not libraries:
        libraries, companions = [f"{name.stem}.mtl"], _library(name.stem, names)
    text = [f"mtllib {library}\n" for library in libraries]
    counts = np.zeros(3, np.int64)
    for part in scene:
        text += [f"o {printable(part.name)}\n", *_object(in_world(part), names, counts)]
    return Output("".join(text).encode(), companions, STRUCTURE)


def _object(mesh: Mesh, names: Mapping[Material, str], counts: Ints) -> Iterator[str]:
    """Yield a mesh's statements. `counts` are those of the v, vt and vn so far, and are updated."""
    kept, faces = shared_vertices(mesh, mesh.colors)
    colors = [] if mesh.colors is None else [np.nan_to_num(mesh.colors[kept, :3], nan=1)]
    table = np.hstack([mesh.vertices[kept], *colors])
    yield lines("v" + " %r" * table.shape[1] + "\n", table)
    indices = [faces + counts[0] + 1]
    counts[0] += len(kept)
    has = np.zeros((len(faces), 2), np.int64)
    for column, (keyword, values) in enumerate([("vt", mesh.uv), ("vn", mesh.normals)]):
        if values is None:
            indices.append(faces)
            continue
        has[:, column] = np.isfinite(values[mesh.faces]).all(axis=(1, 2))
        distinct, number = np.unique(np.nan_to_num(values), axis=0, return_inverse=True)
        yield lines(keyword + " %r" * values.shape[1] + "\n", distinct)
        indices.append(number[mesh.faces] + counts[column + 1] + 1)
        counts[column + 1] += len(distinct)

    corners, kinds = np.stack(indices, axis=2), np.column_stack([mesh.face_material, has])
    starts = np.flatnonzero(np.diff(kinds, axis=0, prepend=-2).any(axis=1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(faces)]):
        material, has_uv, has_normal = kinds[start].tolist()
        if names:
            yield f"usemtl {names[mesh.materials[material] if material >= 0 else _PLAIN]}\n"
        written = corners[start:end][:, :, [True, bool(has_uv), bool(has_normal)]]
        yield lines("f" + _CORNERS[has_uv, has_normal] * 3 + "\n", written)


def _library(stem: str, names: Mapping[Material, str]) -> dict[str, bytes]:
    """Return the MTL file and the images that it names."""
    text = []
    images: dict[bytes, str] = {}
    for material, name in names.items():
        text.append("newmtl {}\nKd {!r} {!r} {!r}\nd {!r}\n".format(name, *material.color))
        if image := material.texture_file():
            file = images.setdefault(image, f"{stem}_{len(images)}.{image_format(image)}")
            text.append(f"map_Kd {file}\n")
    return {f"{stem}.mtl": "".join(text).encode()} | {file: image for image, file in images.items()}
