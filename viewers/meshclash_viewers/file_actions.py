"""The open, add, save, export and screenshot actions, with the dialogs that they need."""

from collections.abc import Callable
from pathlib import Path

from PIL.Image import Image

from meshclash.editor import Editor, SetStatus, Viewport
from meshclash.files.paths import SCENE_EXTENSION
from meshclash.files.reading import supported_extensions
from meshclash.plugins import discovery
from meshclash_viewers.dialogs import Dialogs
from meshclash_viewers.pictures import save_picture
from meshclash_viewers.widgets import Action
from meshclash_viewers.workspace import Workspace


class FileActions:
    def __init__(self, workspace: Workspace, dialogs: Dialogs) -> None:
        self._workspace, self._dialogs = workspace, dialogs

    def open(self) -> None:
        self.when_saved(lambda: self._choose_model("Open", self._workspace.open))

    def add(self) -> None:
        self._choose_model("Add a file", self._workspace.add)

    def save(self, then: Action = lambda: None) -> None:
        if self._workspace.scene_file is None:
            self.save_as(then)
        else:
            self._workspace.save()
            then()

    def save_as(self, then: Action = lambda: None) -> None:
        def write(path: Path) -> None:
            self._workspace.save(path)
            then()

        default = default_path(self._workspace, SCENE_EXTENSION)
        self._dialogs.file_to_write("Save the scene", default, SCENE_EXTENSION, write)

    def export(self) -> None:
        default = default_path(self._workspace, "-export.glb")
        self._dialogs.file_to_write("Export as GLB", default, ".glb", self._workspace.export)

    def when_saved(self, then: Action) -> None:
        """Call `then` once the changes are saved or discarded, but not if saving fails."""
        if not self._workspace.modified:
            then()
            return
        answers = {"Discard": then, "Cancel": None, "Save": lambda: self.save(then)}
        self._dialogs.ask(
            "Save the changes?", f"{self._workspace.title} has been changed.", answers
        )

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
    """Return a path beside the first file that was opened, and named after it."""
    first = (
        viewport.paths[0]
        if isinstance(viewport, Workspace) and viewport.paths
        else Path.cwd() / "scene"
    )
    return first.with_name(Path(first.name.removesuffix(SCENE_EXTENSION)).stem + ending)
