"""Mending one model, and making the content of its output in the way that keeps the most.

1. A model with nothing to mend is copied, if it keeps its format.
2. A glTF or GLB file that stays one has its meshes replaced, within its own document.
3. Any other is written from its scene.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from meshclash.errors import LoadError
from meshclash.files.combining import combine
from meshclash.files.context import ReadContext
from meshclash.files.options import LoadOptions
from meshclash.files.reading import read_model, supported_extensions
from meshclash.files.writers.features import Feature, describe_lost
from meshclash.files.writers.formats import FORMATS
from meshclash.files.writers.obj import write_obj
from meshclash.files.writers.output import Output
from meshclash.fixing.gltf import GltfEditor
from meshclash.fixing.mender import Mender, Sizes
from meshclash.mesh.mesh import Mesh
from meshclash.plugins import discovery
from meshclash.repairs.repair import MENDED_RULES
from meshclash.repairs.vertices import mesh_of
from meshclash.scene.part import Part
from meshclash.validation.config.policy import Policy

_GLTF = (".glb", ".gltf")
# A morph target may open a face that has no area at rest, or part two that coincide.
_MORPH_SAFE_RULES = ("inconsistent-winding", "inside-out")
# What a file may hold that no scene does, by its ending.
_UNREAD = {
    ".stl": "",
    ".off": "",
    ".ply": "any properties but positions, normals, UVs and colours",
    ".obj": "any groups and smoothing groups",
    ".3mf": "any slicer settings, thumbnails and material names",
    ".step": "the exact surfaces (it is a mesh)",
    ".stp": "the exact surfaces (it is a mesh)",
}
_UNREAD_BY_DEFAULT = "any animation, skins, joints, cameras, lights, and maps but the base colour's"


@dataclass
class Converted:
    """A mended model, ready to be written."""

    output: Output
    path: Path
    changes: Mapping[str, Mapping[str, int]]  # for each mesh's name, the counts by rule
    lost: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    units: str | None = None  # of its coordinates, if they were converted


class Model:
    """A model that was read whole. `path` is as the user wrote it. `parts` limits the mending."""

    def __init__(
        self,
        path: str,
        root: str | None,
        policy: Policy,
        sizes: Sizes,
        parts: Collection[str] | None = None,
    ) -> None:
        self.path, self._ending = Path(path), Path(path).suffix.lower()
        self._root, self._limits = Path(root) if root else None, policy.limits.reading
        self._options = LoadOptions(**policy.loading)
        readers = discovery.readers()
        model = read_model(
            path, readers=readers, limits=self._limits, root=root, options=self._options
        )
        self.scene, self.dependencies = combine([model.scene], self._options), model.dependencies
        if lost := [note.message for note in self.scene.notes if note.lossy]:
            raise LoadError(
                path, f"it was not written, since it was read in part: {'; '.join(lost)}"
            )
        self._mender = Mender(policy.matched_in(self.scene), sizes, self.scene, parts)

    def convert(self, name: Path) -> Converted:
        """Mend the model for a file of this name. If its format has no writer, it may be a GLB."""
        if self._ending in _GLTF and name.suffix.lower() in _GLTF:
            with np.errstate(all="ignore"):  # as for any reader
                converted = self._edit_gltf(name)
        else:
            converted = self._rewrite(name)
        return replace(converted, notes=[*converted.notes, *self._mender.notes])

    def _rewrite(self, name: Path) -> Converted:
        changes, parts = self._mend_parts()
        if not changes and (copied := self._copy(name)):
            return copied
        if name.suffix.lower() not in FORMATS:
            # The old ending stays, so that `a.dae` does not take the place of `a.glb`.
            name = name.with_name(f"{name.name}.glb")
        return self._write_parts(parts, name, changes)

    def _copy(self, name: Path) -> Converted | None:
        """Copy the file, unless it is to be converted or it refers to models of its own."""
        models = supported_extensions(discovery.readers())
        options = self._options
        if name.suffix.lower() != self._ending or options.units or options.split:
            return None
        if any(each.name.lower().endswith(models) for each in self.dependencies):
            return None
        output = Output(self.path.read_bytes(), self._referred_files(), Feature.NONE)
        return Converted(output, name, {})

    def _referred_files(self) -> dict[str, bytes]:
        folder = os.path.realpath(self.path.parent)
        found = filter(Path.is_file, self.dependencies)
        return {Path(os.path.relpath(each, folder)).as_posix(): each.read_bytes() for each in found}

    def _mend_parts(self) -> tuple[dict[str, Mapping[str, int]], list[Part]]:
        users: dict[Mesh, list[Part]] = defaultdict(list)
        for part in self.scene:
            users[part.mesh].append(part)
        changes, mended = {}, {}
        for mesh, parts in users.items():
            if (draft := self._mender.mend(mesh, parts)).changes:
                changes[parts[0].name], mended[mesh] = draft.changes, mesh_of(draft)
        return changes, [replace(p, mesh=mended.get(p.mesh, p.mesh)) for p in self.scene]

    def _write_parts(
        self, parts: Sequence[Part], name: Path, changes: Mapping[str, Mapping[str, int]]
    ) -> Converted:
        ending = name.suffix.lower()
        if not parts:
            raise LoadError(self.path, f"it has no meshes to write as {ending}")
        units = self._options.units or self.scene.display_units
        scene, notes = FORMATS[ending].framed(self.scene.with_parts(parts), units)
        files = self._referred_files() if ending == self._ending == ".obj" else {}
        if libraries := [file for file in files if file.lower().endswith(".mtl")]:
            output = write_obj(scene, name, libraries)._replace(companions=files)
        else:
            output = FORMATS[ending].write(scene, name)
        lost = describe_lost(scene, output.lost)
        if any(map(_has_polygons, {part.mesh for part in self.scene})):
            lost.append("polygons (they are triangles)")
        materials = [material for part in parts for material in part.mesh.materials]
        if self.scene.missing_textures or any(
            m.textured and not m.texture_file() for m in materials
        ):
            lost += [] if libraries else ["the textures that could not be read"]
        if self._ending == ".obj" and materials and not libraries:
            lost.append("any maps but the base colour's")
        lost += filter(None, [_UNREAD.get(self._ending, _UNREAD_BY_DEFAULT)])
        return Converted(output, name, changes, lost, [*self._reader_notes(), *notes], scene.units)

    def _reader_notes(self) -> list[str]:
        return [note.message for note in self.scene.notes]

    def _edit_gltf(self, name: Path) -> Converted:
        ending = name.suffix.lower()
        editor = GltfEditor(ReadContext(self.path, self._limits, self._root))
        self.dependencies += tuple(editor.files())
        users = _parts_by_shape(self.scene)
        changes: dict[str, Counter[str]] = defaultdict(Counter)
        mended, notes = {}, []
        for index, stored in editor.meshes():
            parts = users.get(_shape(stored.mesh)) or [Part(stored.name, stored.mesh)]
            rules = _MORPH_SAFE_RULES if stored.morphs else MENDED_RULES
            if stored.morphs:
                notes.append(f"{parts[0].name!r} has morph targets, so only its winding is mended")
            if (draft := self._mender.mend(stored.mesh, parts, rules)).changes:
                mended[index] = stored, draft
                changes[parts[0].name].update(draft.changes)
        converted = None if mended else self._copy(name)
        if converted is None:
            output = editor.write(mended, name, embed=ending != self._ending)
            converted = Converted(output, name, changes, sorted(editor.lost))
        return replace(converted, notes=notes)


def _has_polygons(mesh: Mesh) -> bool:
    return len(np.unique(mesh.source_face)) < len(mesh.faces)


def _parts_by_shape(parts: Iterable[Part]) -> dict[int, list[Part]]:
    shapes: dict[Mesh, int] = {}
    users = defaultdict(list)
    for part in parts:
        if part.mesh not in shapes:
            shapes[part.mesh] = _shape(part.mesh)
        users[shapes[part.mesh]].append(part)
    return users


def _shape(mesh: Mesh) -> int:
    """Hash a mesh's arrays, to find the parts that were read from a mesh of a glTF document."""
    return hash((mesh.vertices.tobytes(), mesh.faces.tobytes()))
