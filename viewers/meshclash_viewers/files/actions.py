"""The actions that read or write a file, with the dialogs that they need."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PIL.Image import Image

from meshclash.editor import Editor, SetStatus, Viewport
from meshclash.files.paths import SCENE_EXTENSION
from meshclash.files.reading import supported_extensions
from meshclash.files.writers.formats import FORMATS
from meshclash.plugins import discovery
from meshclash_viewers.dialogs import Dialogs
from meshclash_viewers.pictures import save_picture
from meshclash_viewers.widgets import Action
from meshclash_viewers.workspace import BASELINE_ENDING, Workspace


class FileActions:
    def __init__(self, workspace: Workspace, dialogs: Dialogs) -> None:
        self._workspace, self._dialogs = workspace, dialogs

    def open(self) -> None:
        self.when_saved(lambda: self._choose_model("Open", self._workspace.open))

    def add(self) -> None:
        self._choose_model("Add a file", self._workspace.add)

    def reload(self) -> None:
        workspace = self._workspace
        if not (workspace.geometry_modified and workspace.paths):
            workspace.reload()
            return
        text = "Parts were moved, fixed, added or removed. Reloading undoes that."
        self._dialogs.ask("Drop the edits?", text, {"Reload": workspace.reload, "Cancel": None})

    def choose_baseline(self) -> None:
        dialogs, decisions = self._dialogs, self._workspace.decisions
        path, text = self._workspace.default_path(BASELINE_ENDING), "There is no baseline yet."
        if decisions.baseline:
            path = decisions.baseline.path
            text = f"Accepted clashes go to {path}.\nGive collide the same file with --baseline."
        use = decisions.use_baseline
        answers: dict[str, Action | None] = {
            "Open another": lambda: dialogs.file_to_open("Open", path.parent, [".json"], use),
            "Start a new one": lambda: dialogs.file_to_use("New baseline", path, use),
            "Close": None,
        }
        dialogs.ask("The baseline", text, answers)

    def save(self, then: Action = lambda: None) -> None:
        if self._workspace.scene_file is None:
            self.save_as(then)
        else:
            self._workspace.save(then=then)

    def save_as(self, then: Action = lambda: None) -> None:
        write = partial(self._workspace.save, then=then)
        default = default_path(self._workspace, SCENE_EXTENSION)
        self._dialogs.file_to_write("Save the scene", default, SCENE_EXTENSION, write)

    def export(self) -> None:
        default = default_path(self._workspace, "-export.glb")
        write = partial(self._workspace.export, then=lambda: None)
        self._dialogs.file_to_write("Export as GLB", default, ".glb", write)

    def save_fixed(self, model: Path) -> None:
        ending = model.suffix.lower() if model.suffix.lower() in FORMATS else ".glb"
        default = model.with_name(f"{model.stem}-fixed{ending}")
        write = partial(self._workspace.save_fixed, model)
        self._dialogs.file_to_write("Save a fixed copy", default, ending, write)

    def when_saved(self, then: Action) -> None:
        """Call `then` once the changes are saved or discarded, but not if saving fails."""
        self._workspace.finish_writing()
        if not self._workspace.modified:
            then()
            return
        again = partial(self.when_saved, then)  # the scene may be edited while it is written
        answers = {"Discard": then, "Cancel": None, "Save": lambda: self.save(again)}
        text = "Save writes a scene file. It never changes a model."
        self._dialogs.ask("Save the changes?", text, answers)

    def _choose_model(self, title: str, done: Callable[[Path], object]) -> None:
        endings = supported_extensions(discovery.readers())
        self._dialogs.file_to_open(title, default_path(self._workspace, "").parent, endings, done)


def take_screenshot(viewport: Viewport, dialogs: Dialogs, picture: Callable[[], Image]) -> None:
    def write(path: Path) -> None:
        save_picture(picture(), path, viewport)
        if isinstance(viewport, Editor):
            viewport.do(SetStatus(f"Saved {path}"))

    dialogs.file_to_write("Save a screenshot", default_path(viewport, ".png"), ".png", write)


def default_path(viewport: Viewport, ending: str) -> Path:
    if isinstance(viewport, Workspace):
        return viewport.default_path(ending)
    return Path.cwd() / f"scene{ending}"
