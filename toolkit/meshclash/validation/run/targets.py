"""Finding the files to check from the paths that the user gave."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from meshclash.files.reading import has_signature, supported_extensions
from meshclash.plugins import discovery
from meshclash.validation.config.files import Configs
from meshclash.validation.config.policy import Config

# A report lists such files if they have no reader, so that nobody assumes that they passed.
_KNOWN_MODEL_EXTENSIONS = (
    ".3ds",
    ".blend",
    ".fbx",
    ".ifc",
    ".iges",
    ".igs",
    ".usd",
    ".usda",
    ".usdc",
    ".usdz",
)


class Target(NamedTuple):
    """A file to check. If `error` is set, it says why the path cannot be checked."""

    path: str
    root: str | None
    """The folder under which the model may refer to other files."""
    config: Config
    error: str | None = None


@dataclass
class Selection:
    """The files to check, each listed once: in the order given, and by name within a folder."""

    targets: list[Target] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)


def find_targets(
    paths: Iterable[str], configs: Configs, *, root: str | None = None, force_exclude: bool = False
) -> Selection:
    """Expand paths to files.

    A file that is named directly is checked even if its config excludes it, unless `force_exclude`.
    """
    readers = discovery.readers()
    extensions = supported_extensions(readers)

    def is_readable(path: str) -> bool:
        return path.lower().endswith(extensions) or has_signature(path, readers)

    def is_model(path: str) -> bool:
        return is_readable(path) or path.lower().endswith(_KNOWN_MODEL_EXTENSIONS)

    result = Selection()
    unique: dict[str, Target] = {}
    for path in paths:
        if os.path.isdir(path):
            found = list(_walk(path, root or path, configs, is_model))
            others = {t.path for t in found if not t.error and not is_readable(t.path)}
            result.unsupported += sorted(others)
            kept = [target for target in found if target.path not in others]
            if not kept and not (force_exclude and configs.of(path).excludes(path, folder=True)):
                kept = [
                    Target(
                        path,
                        None,
                        configs.of(path),
                        _no_models_message(configs.of(path), extensions),
                    )
                ]
        else:
            error = None if os.path.lexists(path) else "there is no such file or folder"
            config = configs.of(os.path.dirname(path))
            excluded = force_exclude and config.excludes(path)
            kept = [] if excluded else [Target(path, root, config, error)]
        for target in kept:
            unique.setdefault(os.path.abspath(target.path), target)
    result.targets = list(unique.values())
    return result


def _no_models_message(config: Config, extensions: tuple[str, ...]) -> str:
    """Return the error for a folder without models. A run that checks nothing must not pass."""
    besides = " and is not excluded" if config.exclude else ""
    return f"the folder holds no model that can be read ({', '.join(extensions)}){besides}"


def _walk(
    top: str, root: str, configs: Configs, is_model: Callable[[str], bool]
) -> Iterator[Target]:
    """Yield a folder's models. Hidden entries, `node_modules` and folder symlinks are skipped."""
    refused: list[OSError] = []
    for folder, folders, files in os.walk(top, onerror=refused.append):
        config = configs.of(folder)
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name != "node_modules"
            and not config.excludes(os.path.join(folder, name), folder=True)
        )
        for name in sorted(files):
            path = os.path.join(folder, name)
            if name[0] != "." and is_model(path) and not config.excludes(path):
                yield Target(path, root, config)
    for error in refused:
        yield Target(error.filename, root, configs.of(top), f"it cannot be read: {error.strerror}")
