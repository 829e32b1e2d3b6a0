"""Turns what the user asked to see into a scene, with the rules that apply to it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import meshclash as mc
from meshclash.editor import Camera
from meshclash.editor.mending import MeshMender
from meshclash.editor.worker import checkpoint
from meshclash.files.camera_view import CameraView
from meshclash.files.combining import combine
from meshclash.files.options import LoadOptions
from meshclash.files.paths import PathName, as_paths
from meshclash.files.reading import read_model
from meshclash.fixing.mender import Mender, Sizes
from meshclash.plugins import Finding, discovery
from meshclash.repairs.repair import Repair
from meshclash.repairs.vertices import mesh_of
from meshclash.validation.config.files import Configs
from meshclash.validation.config.policy import Policy
from meshclash.validation.inspection import inspect_scene
from meshclash_viewers.files.watch import Stamp, stamps_of

Subject = mc.Scene | mc.Part | mc.Mesh | PathName | Iterable[PathName]

_MAX_DRAWN = 20_000  # faces, edges or points of one finding


@dataclass(frozen=True)
class Contents:
    """A scene that was opened. `stamps` covers its paths and the files that they refer to."""

    scene: mc.Scene
    policy: Policy
    paths: Sequence[Path] = ()
    stamps: Mapping[Path, Stamp] = field(default_factory=dict)
    view: CameraView | None = None

    @property
    def camera(self) -> Camera | None:
        view = self.view
        return Camera(view.eye, view.target, view.up, view.field_of_view) if view else None

    def check(self, scene: mc.Scene) -> tuple[Sequence[Finding], Sequence[str]]:
        settings = replace(self.policy.settings_for(scene), max_listed=_MAX_DRAWN)
        found = inspect_scene(scene, settings)
        return found.findings, [f"The {crash}" for crash in found.crashed]

    def mender_for(self, scene: mc.Scene) -> MeshMender:
        """Return a function that mends the scene's meshes as `fix` would, under the same rules."""
        mender = Mender(self.policy.matched_in(scene), Sizes(), scene)

        def mend(mesh: mc.Mesh, users: Sequence[mc.Part]) -> Repair:
            draft = mender.mend(mesh, users)
            return Repair(mesh_of(draft) if draft.changes else mesh, draft.changes, draft.notes)

        return mend


def contents_of(subject: Subject, configs: Configs, loading: Mapping[str, Any]) -> Contents:
    if isinstance(subject, mc.Mesh):
        subject = mc.Part("mesh", subject)
    if isinstance(subject, mc.Part):
        subject = mc.Scene([subject])
    if isinstance(subject, mc.Scene):
        return Contents(subject, configs.of(".").policy(None))
    paths = as_paths(subject, "a Scene, a Part, a Mesh or paths")
    if not paths:
        return contents_of(mc.Scene(), configs, loading)
    policy = policy_of(paths[0], configs)
    readers, limits = discovery.readers(), policy.limits.reading
    options = LoadOptions(**{**policy.loading, **loading})
    read = partial(read_model, readers=readers, limits=limits, options=options)
    stamps = stamps_of(paths)  # before reading, so that a change meanwhile is noticed
    models = [read(path, progress=lambda _, fraction: checkpoint(fraction)) for path in paths]
    stamps = stamps_of(path for model in models for path in model.dependencies) | stamps
    scene = combine([each.scene for each in models], options)
    for part in scene:
        _ = part.mesh.bounds  # this calls a kernel, so it is done here, in the background
    # A saved camera does not fit a scene that was converted or joined to others.
    camera = models[0].camera if scene is models[0].scene else None
    return Contents(scene, policy, list(map(Path, paths)), stamps, camera)


def policy_of(path: PathName, configs: Configs) -> Policy:
    return configs.of(str(Path(path).parent)).policy(os.fspath(path))
