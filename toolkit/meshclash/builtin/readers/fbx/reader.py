"""FBX. Each node with a mesh is a part, in the pose that was saved."""

import math
from collections import defaultdict
from importlib.util import find_spec

import numpy as np

from meshclash import Material, Mesh, Scene
from meshclash.builtin.readers._arrays import Array, Floats
from meshclash.builtin.readers.fbx import container
from meshclash.builtin.readers.fbx.animation import FbxAnimation
from meshclash.builtin.readers.fbx.extraction import extract
from meshclash.builtin.readers.fbx.hierarchy import root_nodes
from meshclash.builtin.readers.fbx.materials import Materials
from meshclash.builtin.readers.fbx.meshes import triangulated, with_materials
from meshclash.builtin.readers.fbx.records import MeshRecord, SceneRecord
from meshclash.builtin.readers.gltf.precision import translation_error, with_shift
from meshclash.plugins import ReadContext, build_scene, run_isolated

# The time that ufbx gets for parsing, and again for each mesh. It needs far less.
_BASE_SECONDS, _SECONDS_PER_BYTE = 60.0, 2e-6


def read(context: ReadContext) -> Scene:
    content = container.prepared(context)
    if find_spec("ufbx") is None:  # only the child process imports it
        context.import_extra("ufbx", "fbx")
    builder = _Builder(context, content)
    seconds = _BASE_SECONDS + _SECONDS_PER_BYTE * len(content)
    run_isolated(
        extract, content, context.limits, library="ufbx", seconds=seconds, on_yield=builder.add
    )
    return builder.scene(content, seconds)


class _Builder:
    """Takes the child's records as they come, and makes the scene from them."""

    def __init__(self, context: ReadContext, content: bytes) -> None:
        self._context = context
        self._text: memoryview | None = None
        if not container.is_binary(content):
            self._text = memoryview(content)[max(content.find(b"Vertices:"), 0) :]
        self._materials: dict[int, Material] = {}
        self._users: dict[int, list[int]] = defaultdict(list)  # each mesh's nodes
        self._meshes: dict[int, Mesh] = {}  # by node
        self._originals: dict[int, Array] = {}  # by mesh

    def add(self, record: SceneRecord | tuple[int, MeshRecord]) -> None:
        if isinstance(record, SceneRecord):
            self._begin(record)
        else:
            self._add_mesh(*record)

    def scene(self, content: bytes, seconds: float) -> Scene:
        file, context = self._file, self._context
        if not (math.isfinite(file.metres_per_unit) and file.metres_per_unit > 0):
            raise ValueError("its UnitScaleFactor is not a positive number")
        is_empty = not (self._meshes or any(lossy for _, lossy in file.notes))
        allow_empty = is_empty and bool(file.other_content)
        if allow_empty:
            context.note(f"it has no meshes, only {' and '.join(file.other_content)}")
        animation = None
        if "animations" in file.other_content:
            animation = FbxAnimation(content, seconds, file.nodes, self._meshes, self._originals)
        roots, unit = root_nodes(file.nodes, file.poses, self._meshes), file.metres_per_unit
        return build_scene(
            context, roots, unit, up=file.up, allow_empty=allow_empty, animation=animation
        )

    def _begin(self, file: SceneRecord) -> None:
        self._file, self._shifts = file, _shifts(file)
        for text, lossy in sorted(file.notes, key=lambda note: not note[1]):  # losses first
            self._context.note(text, lossy=lossy)
        materials = Materials(self._context)
        self._materials = {number: materials.make(each) for number, each in file.materials.items()}
        for index, node in enumerate(file.nodes):
            if node.mesh is not None:
                self._users[node.mesh].append(index)
        self._part_count = sum(map(len, self._users.values()))

    def _add_mesh(self, number: int, record: MeshRecord) -> None:
        """Make a `Mesh` for each list of materials that the mesh's nodes give it."""
        users = self._users[number]
        if record.originals is not None:
            self._originals[number] = record.originals
        patch = triangulated(record, self._text)
        patch = with_shift(self._context, patch, self._shifts[users].max())
        variants: dict[tuple[int, ...], Mesh] = {}
        for index in users:
            key = self._file.nodes[index].materials
            if key not in variants:
                if variants:
                    self._context.unpack(patch.vertices.nbytes + patch.faces.nbytes)
                variants[key] = with_materials(patch, record, [self._materials[n] for n in key])
            self._meshes[index] = variants[key]
        self._context.progress("reading meshes", len(self._meshes), self._part_count)


def _shifts(file: SceneRecord) -> Floats:
    """Return how far a float32 translation may have moved each node's mesh, in the mesh's space."""
    is_float32 = (file.translations.astype(np.float32) == file.translations).all(axis=1)
    scales = np.linalg.norm(file.poses[:, :3, :3], axis=1).max(axis=1, initial=0)
    parent_scales = [1 if node.parent is None else scales[node.parent] for node in file.nodes]
    shifts = is_float32 * translation_error(file.translations) * parent_scales / scales
    return np.where(np.isfinite(shifts), shifts, 0)
