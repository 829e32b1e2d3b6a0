"""The editor as users get it: with the installed plugins, and with files to open and save."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import meshclash as mc
from meshclash.editor import Document, Editor, Select, SetStatus, SetVisible
from meshclash.editor.failures import explain
from meshclash.editor.state.commands import SetScene
from meshclash.editor.state.history import Snapshot
from meshclash.editor.view.picking import same_mesh_and_pose
from meshclash.editor.worker import Worker
from meshclash.files.camera_view import CameraView
from meshclash.files.combining import combine
from meshclash.files.paths import SCENE_EXTENSION, PathName
from meshclash.plugins import discovery
from meshclash.validation.config.files import Configs, config_from
from meshclash.validation.config.policy import Change, Config, Layer
from meshclash_viewers.files.contents import Contents, Subject, contents_of, policy_of
from meshclash_viewers.files.fixed_copy import write_fixed_copy
from meshclash_viewers.files.watch import FileWatch, stamps_of

Arrange = Callable[[mc.Scene], mc.Scene]
_Action = Callable[[], object]
_Result = TypeVar("_Result")
_Done = Callable[[Contents], None]

BASELINE_ENDING = ".clashes.json"

# The editor lists clashes itself, so the rule that reports them is turned off.
_NO_PART_CLASH = Config(layers=(Layer(rules={"part-clash": Change(False)}),))


class Workspace(Editor):
    """An `Editor` that knows its files. `open_editor` makes one.

    `open`, `add` and `reload` read in the background, and a file that fails is added to `problems`.
    """

    _saved: Snapshot

    def __init__(
        self,
        subject: Subject,
        flags: Config,
        loading: Mapping[str, Any] | None = None,
        arrange: Arrange | None = None,
    ) -> None:
        self._loading = dict(loading or {})
        self._configs = Configs(None, flags.under(_NO_PART_CLASH))
        self._arrange = arrange  # a reload applies it again
        contents = self._contents_of(subject, arrange)
        super().__init__(
            contents.scene,
            tools=discovery.tools().values(),
            overlays=discovery.overlays().values(),
            checker=contents.check,
            camera=contents.camera,
        )
        self._reader, self._writer = Worker(self._file_failed), Worker(self._file_failed)
        self._adopt(contents)
        self._use_default_baseline()
        for failure in discovery.failures():
            self.report(f"The {failure}")

    @property
    def modified(self) -> bool:
        """Whether the scene differs from what was last opened or saved."""
        return Snapshot.of(self.document) != self._saved

    @property
    def geometry_modified(self) -> bool:
        """Whether parts were moved, fixed, added or removed since. A reload would lose that."""
        parts, saved = self.scene.parts, self._saved.parts
        return len(parts) != len(saved) or not all(map(same_mesh_and_pose, parts, saved))

    @property
    def changed_files(self) -> list[Path]:
        """The files that have changed on disk since they were read, such as a robot's meshes."""
        return self._watch.changed

    @property
    def unsaved_fixes(self) -> list[Path]:
        """The model files that have a fixed part of which `save_fixed` has written no copy."""
        parts = (part for part in self.mending.fixed_parts if part.mesh not in self._copied)
        return list(dict.fromkeys(part.source.path for part in parts if part.source))

    def default_path(self, ending: str) -> Path:
        """Return a path beside the first file that was opened, and named after it."""
        first = self.paths[0] if self.paths else Path.cwd() / "scene"
        return first.with_name(Path(first.name.removesuffix(SCENE_EXTENSION)).stem + ending)

    @property
    def busy(self) -> bool:
        return self._reader.busy or self._writer.busy or super().busy

    @property
    def stoppable(self) -> bool:
        return self._reader.busy or super().stoppable

    def progress(self) -> str:
        files = self._reader.progress("Reading") or self._writer.progress("Writing")
        return files or super().progress()

    def stop(self) -> None:
        """Stop the background work, and give up any file that is being read."""
        if self._reader.busy:
            self._reader.stop()
            self.do(SetStatus("The file was not opened"))
        else:
            super().stop()

    def open(self, path: PathName) -> None:
        """Replace the scene with a file's, unless the scene is edited while the file is read."""
        self._read([path], self._unless_edited(self._opened))

    def reload(self) -> None:
        """Read the files again. The view, the review, and what is hidden or ignored are kept."""
        if not self.paths:
            raise mc.ArgumentError("the scene came from no file, so it cannot be reloaded")
        self._read(self.paths, self._unless_edited(self._reloaded), self._arrange)

    def add(self, path: PathName) -> None:
        """Add a file's parts to the scene, as one undo step."""
        self._read([path], self._added if len(self.scene) else self._opened)

    def save(self, path: PathName | None = None, *, then: _Action | None = None) -> None:
        """Write a scene file. The default path is `scene_file`, the one last opened or saved.

        With `then`, it is written in the background, and `then` is called if that succeeds.
        """
        if (target := path or self.scene_file) is None:
            raise mc.ArgumentError("the scene has no file yet, so save needs a path")
        camera, written = self.camera, Snapshot.of(self.document)
        eye, aim, up = (tuple(each.tolist()) for each in (camera.eye, camera.target, camera.up))
        view = CameraView(eye, aim, up, camera.field_of_view)

        def done(_: None) -> None:
            self._mark_saved([Path(target)], written)
            self._watch.include(stamps_of([target]))
            self._arrange = None
            self.do(SetStatus(f"Saved {target}"))

        self._write(partial(mc.save, self.scene.copy(), target, camera=view), done, then)

    def export(self, path: PathName, *, then: _Action | None = None) -> None:
        """Write all the parts as one GLB file. `then` works as for `save`."""
        write = partial(mc.export_glb, self.scene.copy(), path)
        self._write(write, lambda _: self.do(SetStatus(f"Exported {path}")), then)

    def finish_writing(self) -> None:
        """Wait for any file that is being written in the background."""
        self._writer.finish()

    def save_fixed(self, model: Path, path: PathName) -> None:
        """Write a copy of a model file with the fixes of its parts, in the background."""
        policy = policy_of(model, self._configs)
        as_read = Layer(loading={**self._loading, "split": False})
        policy = replace(policy, layers=(*policy.layers, as_read))
        fixed = [p for p in self.mending.fixed_parts if p.source and p.source.path == model]

        def done(account: str) -> None:
            self._copied.update(part.mesh for part in fixed)
            self.do(SetStatus(account))

        write = partial(write_fixed_copy, model, fixed, Path(path), policy, self._watch.paths)
        self._write(write, done, then=lambda: None)

    def advance(self, seconds: float) -> bool:
        files = self._reader.poll() | self._writer.poll() | self._watch.advance(seconds)
        return files | super().advance(seconds)

    def wait_until_idle(self) -> None:
        self._reader.finish()
        self._writer.finish()
        self._watch.finish()
        super().wait_until_idle()

    def _write(
        self, write: Callable[[], _Result], done: Callable[[_Result], None], then: _Action | None
    ) -> None:
        def finished(result: _Result) -> None:
            done(result)
            if then:
                then()

        self.finish_writing()  # a worker would drop a job that is still waiting
        if then:
            self._writer.submit(write, finished)
        else:
            finished(write())

    def _read(self, paths: Sequence[PathName], done: _Done, arrange: Arrange | None = None) -> None:
        self.finish_writing()
        self.do(SetStatus(f"Reading {', '.join(map(str, paths))}"))
        self._reader.submit(partial(self._contents_of, paths, arrange), done)

    def _unless_edited(self, done: _Done) -> _Done:
        before = Snapshot.of(self.document)

        def if_unedited(contents: Contents) -> None:
            if Snapshot.of(self.document) == before:
                done(contents)
            else:
                reason = "not opened: the scene has changed since"
                self._file_failed(mc.LoadError(contents.paths[0], reason))

        return if_unedited

    def _file_failed(self, error: BaseException) -> None:
        self.do(SetStatus(""))
        self.report(explain(error))

    def _opened(self, contents: Contents) -> None:
        self._arrange = None
        self.replace_scene(contents.scene, checker=contents.check, camera=contents.camera)
        self._adopt(contents)
        self._use_default_baseline()

    def _reloaded(self, contents: Contents) -> None:
        scene, as_read = contents.scene, Snapshot.of(Document(contents.scene))
        SetVisible({p.name: p.visible for p in self.scene if p.name in scene}).apply(
            Document(scene)
        )
        was_ignored, ignored = self._saved.info.ignored, self.scene.ignored
        scene.ignored -= was_ignored - ignored
        scene.ignored |= {pair for pair in ignored - was_ignored if all(map(scene.select, pair))}
        self._revise_scene(scene, checker=contents.check)
        self._adopt(contents, as_read)
        self.do(SetStatus(f"Reloaded {self.title}. The view has not moved; Home frames everything"))

    def _adopt(self, contents: Contents, as_read: Snapshot | None = None) -> None:
        self._watch, self.mending.mender_for = FileWatch(contents.stamps), contents.mender_for
        self._copied: set[mc.Mesh] = set()
        self._mark_saved(contents.paths, as_read or Snapshot.of(self.document))

    def _use_default_baseline(self) -> None:
        if self.paths:
            self.decisions.try_baseline(self.default_path(BASELINE_ENDING))

    def _added(self, contents: Contents) -> None:
        both = combine([self.scene, contents.scene])
        parts = both.parts[len(self.scene) :]
        selection, status = Select(p.name for p in parts), SetStatus(f"Added {contents.paths[0]}")
        self.do(SetScene(both), selection, status, label="add")
        self._watch.include(contents.stamps)
        self.fly_to_all()

    def _mark_saved(self, paths: Sequence[Path], saved: Snapshot) -> None:
        """Record what these files hold. Any difference from it is an unsaved change."""
        alone = len(paths) == 1 and paths[0].name.lower().endswith(SCENE_EXTENSION)
        self.paths = [path.absolute() for path in paths]
        self.scene_file = self.paths[0] if alone else None
        self.title = ", ".join(path.name for path in paths) or "Untitled"
        self._saved = saved

    def _contents_of(self, subject: Subject, arrange: Arrange | None) -> Contents:
        contents = contents_of(subject, self._configs, self._loading)
        return replace(contents, scene=arrange(contents.scene)) if arrange else contents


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
