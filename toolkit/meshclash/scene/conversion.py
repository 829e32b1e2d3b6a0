"""Conversion between a scene's parts and a `trimesh.Scene`.

trimesh has no place for some of what a part holds, and the names of its nodes must be unique. What
does not fit is kept in the metadata of the nodes and of the scene, under the key "meshclash".
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import trimesh

from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import pose_rank
from meshclash.kernel.arrays import Floats
from meshclash.mesh.mesh import Mesh
from meshclash.scene.axes import as_up_axis
from meshclash.scene.info import SceneInfo
from meshclash.scene.names import unique_names, unused_names
from meshclash.scene.note import Note
from meshclash.scene.part import Part
from meshclash.scene.units import in_units, unit_factor, unit_symbol

_KEY = "meshclash"
_ORIGIN = "trimesh.Scene"  # stands for the file in a note
# trimesh knows units by these names.
_UNIT_NAMES = {
    "nm": "nanometers",
    "um": "microns",
    "mm": "millimeters",
    "cm": "centimeters",
    "dm": "decimeters",
    "m": "meters",
    "km": "kilometers",
    "thou": "mils",
    "in": "inches",
    "ft": "feet",
    "yd": "yards",
}


def as_trimesh_scene(parts: Sequence[Part], info: SceneInfo) -> trimesh.Scene:
    """Make a node for each part, with its world pose, below a node for each group in its path."""
    groups = dict.fromkeys(p.path[:depth] for p in parts for depth in range(1, len(p.path)))
    wanted = ["world", *(group[-1] for group in groups)]
    frames = dict(zip([(), *groups], unused_names(wanted, [part.name for part in parts])))
    kept = {
        "display_units": info.display_units,
        "up": info.up,
        "ignored": sorted(sorted(pair) for pair in info.ignored if not pair & info.removed),
        "notes": [[note.path, note.message, note.lossy] for note in info.notes],
    }
    result = trimesh.Scene(base_frame=frames[()], metadata={_KEY: kept})
    result.graph.repair_rigid = None  # or trimesh would change poses that are nearly rigid
    for group in groups:
        result.graph.update(frames[group], frames[group[:-1]], metadata={_KEY: {"name": group[-1]}})
    geometries: dict[Mesh, str] = {}
    for part in parts:
        if part.mesh not in geometries:
            geometries[part.mesh] = part.name
            result.geometry[part.name] = _as_geometry(part.mesh, info.units)
        own = {"name": part.path[-1], "visible": bool(part.visible)}
        result.graph.update(
            part.name,
            frames[part.path[:-1]],
            matrix=part.pose.copy(),
            geometry=geometries[part.mesh],
            metadata={**part.metadata, _KEY: own},
        )
    return result


def parts_of(scene: trimesh.Scene) -> tuple[list[Part], SceneInfo]:
    """Return a part for each node with a triangle mesh, and the rest of what the scene states."""
    if not isinstance(scene, trimesh.Scene):
        hint = "; Mesh.from_trimesh converts it" if isinstance(scene, trimesh.Trimesh) else ""
        raise ArgumentError(f"scene must be a trimesh.Scene, not {type(scene).__name__}{hint}")
    kept = scene.metadata.get(_KEY, {})
    notes = [Note(*each) for each in kept.get("notes", ())]
    units, scales = _scales(scene, notes)
    meshes: dict[str, Mesh] = {}
    parts = []
    frames = scene.graph.nodes_geometry
    for frame, name in zip(frames, unique_names([str(frame) for frame in frames])):
        key = scene.graph.transforms.node_data[frame]["geometry"]
        if key not in scales:
            notes.append(Note(_ORIGIN, f"{name!r} is not a triangle mesh, and was left out"))
            continue
        if key not in meshes:
            meshes[key] = _as_mesh(scene.geometry[key])
        if part := _part(scene, frame, name, meshes[key], scales[key], notes):
            parts.append(part)
    return parts, SceneInfo(
        units=units,
        display_units=kept.get("display_units"),
        up=as_up_axis(kept.get("up")),
        ignored=frozenset(map(frozenset, kept.get("ignored", ()))),
        notes=tuple(notes),
    )


def _as_geometry(mesh: Mesh, units: str | None) -> trimesh.Trimesh:
    geometry = mesh.to_trimesh()
    geometry.metadata[_KEY] = {"precision": mesh.precision, "size": math.dist(*mesh.bounds)}
    if units:
        geometry.units = _UNIT_NAMES[unit_symbol(units)]
    return geometry


def _as_mesh(geometry: trimesh.Trimesh) -> Mesh:
    mesh = Mesh.from_trimesh(geometry)
    kept = geometry.metadata.get(_KEY)
    if not (kept and kept["size"]):
        return mesh
    # trimesh may have scaled the mesh in the meantime.
    precision = kept["precision"] * (math.dist(*mesh.bounds) / kept["size"])
    return Mesh(**mesh.__getstate__() | {"precision": precision})


def _scales(scene: trimesh.Scene, notes: list[Note]) -> tuple[str | None, dict[str, float]]:
    """Return the first unit that a triangle mesh states, and the factor to it for each of them."""
    meshes = {k: each for k, each in scene.geometry.items() if isinstance(each, trimesh.Trimesh)}
    stated = {}
    for key, mesh in meshes.items():
        try:
            if mesh.units:
                stated[key] = unit_symbol(mesh.units)
        except ArgumentError:
            notes.append(Note(_ORIGIN, f"the unit {mesh.units!r} of {key!r} is not known"))
    units = next(iter(stated.values()), None)
    if units and (unstated := [key for key in meshes if key not in stated]):
        subject = f"meshes without a unit, such as {unstated[0]!r},"
        notes.append(Note(_ORIGIN, f"{subject} were taken to be {in_units(units)}"))
    return units, {k: unit_factor(stated.get(k, units), units) if units else 1.0 for k in meshes}


def _part(
    scene: trimesh.Scene, frame: Hashable, name: str, mesh: Mesh, scale: float, notes: list[Note]
) -> Part | None:
    edges = list(_edges_above(scene, frame))
    pose: Floats = np.eye(4)
    for _, edge in reversed(edges):
        pose = pose @ edge.get("matrix", np.eye(4))
    pose = pose @ np.diag([scale, scale, scale, 1])
    if np.isfinite(pose).all() and (rank := pose_rank(pose)) < 3:
        fate = "is scaled flat" if rank == 2 else "is scaled to nothing"
        notes.append(Note(_ORIGIN, f"{name!r} {fate}, and was left out", lossy=rank == 2))
        return None
    stored = [(frame, edge.get("metadata") or {}) for frame, edge in edges]
    path = [str(metadata.get(_KEY, {}).get("name", frame)) for frame, metadata in reversed(stored)]
    own = stored[0][1] if stored else {}
    return Part(
        name,
        mesh,
        pose,
        visible=own.get(_KEY, {}).get("visible", True),
        path=path or None,
        metadata={str(k): str(v) for k, v in own.items() if isinstance(v, str | int | float)},
    )


def _edges_above(scene: trimesh.Scene, frame: Hashable) -> Iterator[tuple[Hashable, Any]]:
    """Yield a frame and its ancestors, each with the data of the edge from its parent."""
    forest, seen = scene.graph.transforms, set()
    while frame != scene.graph.base_frame:
        if frame in seen or frame not in forest.parents:
            raise ArgumentError(f"the node {frame!r} is not below the scene's base frame")
        seen.add(frame)
        parent = forest.parents[frame]
        yield frame, forest.edge_data[parent, frame]
        frame = parent
