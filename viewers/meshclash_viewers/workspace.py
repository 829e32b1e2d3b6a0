"""The editor as users get it: with the installed plugins, and with files to open and save."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import meshclash as mc
from meshclash.editor import Add, Camera, Editor, Select, SetIgnored, SetStatus
from meshclash.editor.failures import explain
from meshclash.editor.state.history import Snapshot
from meshclash.editor.worker import Worker, checkpoint
from meshclash.files.camera_view import CameraView
from meshclash.files.combining import combine
from meshclash.files.options import LoadOptions
from meshclash.files.paths import SCENE_EXTENSION, PathName, as_paths
from meshclash.files.reading import read_model
from meshclash.plugins import Finding, discovery
from meshclash.validation.config.files import Configs, config_from
from meshclash.validation.config.policy import Change, Config, Layer, Policy
from meshclash.validation.inspection import inspect_scene

Subject = mc.Scene | mc.Part | mc.Mesh | PathName | Iterable[PathName]
Arrange = Callable[[mc.Scene], mc.Scene]

_MAX_DRAWN = 20_000  # faces, edges or points of one finding
# The editor lists clashes itself, so the rule that reports them is turned off.
_NO_PART_CLASH = Config(layers=(Layer(rules={"part-clash": Change(False)}),))


@dataclass(frozen=True)
class _Contents:
    """A scene that was opened, with its paths and the rules that apply to it."""

    scene: mc.Scene
    paths: Sequence[Path]
    policy: Policy
    view: CameraView | None = None

    @property
    def camera(self) -> Camera | None:
        view = self.view
        return Camera(view.eye, view.target, view.up, view.field_of_view) if view else None

    def check(self, scene: mc.Scene) -> tuple[Sequence[Finding], Sequence[str]]:
        settings = replace(self.policy.settings_for(scene), max_listed=_MAX_DRAWN)
        found = inspect_scene(scene, settings)
        return found.findings, [f"The {crash}" for crash in found.crashed]


class Workspace(Editor):
    """An `Editor` that knows its files. `open_editor` makes one.

    `open` and `add` read in the background, and a file that fails is added to `problems`.
    """

    def __init__(
        self,
        subject: Subject,
        flags: Config,
        loading: Mapping[str, Any] | None = None,
        arrange: Arrange | None = None,
    ) -> None:
        self._loading = dict(loading or {})
        self._configs = Configs(None, flags.under(_NO_PART_CLASH))
        contents = self._contents_of(subject)
        if arrange:
            contents = replace(contents, scene=arrange(contents.scene))
        super().__init__(
            contents.scene,
            tools=discovery.tools().values(),
            overlays=discovery.overlays().values(),
            checker=contents.check,
            camera=contents.camera,
        )
        self._reader = Worker(self._failed_to_read)
        self._mark_saved(contents.paths)
        for failure in discovery.failures():
            self.report(f"The {failure}")

    @property
    def modified(self) -> bool:
        """Whether the scene differs from what was last opened or saved."""
        return Snapshot.of(self.document) != self._saved

    @property
    def busy(self) -> bool:
        return self._reader.busy or super().busy

    @property
    def stoppable(self) -> bool:
        return self._reader.busy or super().stoppable

    def progress(self) -> str:
        return self._reader.progress("Reading") or super().progress()

    def stop(self) -> None:
        """Stop the background work, and give up any file that is being read."""
        if self._reader.busy:
            self._reader.stop()
            self.do(SetStatus("The file was not opened"))
        else:
            super().stop()

    def open(self, path: PathName) -> None:
        """Replace the scene with a file's, unless the scene is edited while the file is read."""
        before = Snapshot.of(self.document)

        def done(contents: _Contents) -> None:
            if Snapshot.of(self.document) == before:
                self._opened(contents)
            else:
                self._failed_to_read(mc.LoadError(path, "not opened: the scene has changed since"))

        self._read(path, done)

    def add(self, path: PathName) -> None:
        """Add a file's parts to the scene, as one undo step."""
        self._read(path, self._added if len(self.scene) else self._opened)

    def save(self, path: PathName | None = None) -> None:
        """Write a scene file. The default path is `scene_file`, the one last opened or saved."""
        if (path := path or self.scene_file) is None:
            raise mc.ArgumentError("the scene has no file yet, so save needs a path")
        camera = self.camera
        eye, target, up = (tuple(each.tolist()) for each in (camera.eye, camera.target, camera.up))
        mc.save(self.scene, path, camera=CameraView(eye, target, up, camera.field_of_view))
        self._mark_saved([Path(path)])
        self.do(SetStatus(f"Saved {path}"))

    def export(self, path: PathName) -> None:
        """Write all the parts as one GLB file."""
        mc.export_glb(self.scene, path)
        self.do(SetStatus(f"Exported {path}"))

    def advance(self, seconds: float) -> bool:
        return self._reader.poll() | super().advance(seconds)

    def wait_until_idle(self) -> None:
        self._reader.finish()
        super().wait_until_idle()

    def _read(self, path: PathName, done: Callable[[_Contents], None]) -> None:
        self.do(SetStatus(f"Reading {path}"))
        self._reader.submit(partial(self._contents_of, path), done)

    def _failed_to_read(self, error: BaseException) -> None:
        self.do(SetStatus(""))
        self.report(explain(error))

    def _opened(self, contents: _Contents) -> None:
        self.replace_scene(contents.scene, checker=contents.check, camera=contents.camera)
        self._mark_saved(contents.paths)

    def _added(self, contents: _Contents) -> None:
        both = combine([self.scene, contents.scene])
        parts = both.parts[len(self.scene) :]
        ignored = [SetIgnored(a, b) for a, b in both.ignored - self.scene.ignored]
        names = [part.name for part in parts]
        self.do(
            Add(parts),
            *ignored,
            Select(names),
            SetStatus(f"Added {contents.paths[0]}"),
            label="add",
        )
        self.fly_to_all()

    def _mark_saved(self, paths: Sequence[Path]) -> None:
        """Record that the scene matches these files, and so has no unsaved changes."""
        alone = len(paths) == 1 and paths[0].name.lower().endswith(SCENE_EXTENSION)
        self.paths = [path.absolute() for path in paths]
        self.scene_file = self.paths[0] if alone else None
        self.title = ", ".join(path.name for path in paths) or "Untitled"
        self._saved = Snapshot.of(self.document)

    def _contents_of(self, subject: Subject) -> _Contents:
        if isinstance(subject, mc.Mesh):
            subject = mc.Part("mesh", subject)
        if isinstance(subject, mc.Part):
            subject = mc.Scene([subject])
        if isinstance(subject, mc.Scene):
            return _Contents(subject, (), self._configs.of(".").policy(None))
        paths = as_paths(subject, "a Scene, a Part, a Mesh or paths")
        if not paths:
            return self._contents_of(mc.Scene())
        policy = self._configs.of(str(Path(paths[0]).parent)).policy(os.fspath(paths[0]))
        readers, limits = discovery.readers(), policy.limits.reading
        options = LoadOptions(**{**policy.loading, **self._loading})
        read = partial(read_model, readers=readers, limits=limits, options=options)
        models = [read(path, progress=lambda _, fraction: checkpoint(fraction)) for path in paths]
        scene = combine([each.scene for each in models], options)
        for part in scene:
            _ = part.mesh.bounds  # this calls a kernel, so it is done here, in the background
        # A saved camera does not fit a scene that was converted or joined to others.
        camera = models[0].camera if scene is models[0].scene else None
        return _Contents(scene, [Path(path) for path in paths], policy, camera)


def open_editor(
    subject: Subject = (),
    *,
    profile: str | None = None,
    arrange: Arrange | None = None,
    **loading: Any,
) -> Workspace:
    """Return an editor, without a window, that has every installed tool, overlay and rule.

    `subject` is a scene, which is edited in place, a part, a mesh, or paths. The rules are those of
    the nearest config, or of `profile`. `loading` are options of `load`, such as `split=True`.
    `arrange` turns the scene into the one to start with, for example by posing it.
    """
    flags = config_from({"profile": profile}) if profile else Config()
    return Workspace(subject, flags, loading, arrange)
