"""Loading models with the installed plugins' readers."""

from collections.abc import Iterable

from meshclash.errors import ArgumentError
from meshclash.files.combining import combine
from meshclash.files.limits import DEFAULT_LIMITS, Limits
from meshclash.files.paths import PathName, as_paths
from meshclash.files.reading import read_model
from meshclash.plugins import discovery
from meshclash.scene.scene import Scene


def load(
    *paths: PathName | Iterable[PathName],
    limits: Limits = DEFAULT_LIMITS,
    root: PathName | None = None,
) -> Scene:
    """Read models or scene files into one scene. An unreadable file is a `LoadError`.

    Parts keep the files' order and names; a repeated name gets `_1`, `_2` and so on. The scene is
    in the first unit that a file states, and the poses of files in other units are scaled to it.
    A model may refer to files under its own folder, and under the folder `root`.
    """
    listed = [path for given in paths for path in as_paths(given, "a str or a Path")]
    if not listed:
        raise ArgumentError("load needs at least one path")
    readers = discovery.readers()
    scenes = [read_model(path, readers=readers, limits=limits, root=root).scene for path in listed]
    return scenes[0] if len(scenes) == 1 else combine(scenes)
