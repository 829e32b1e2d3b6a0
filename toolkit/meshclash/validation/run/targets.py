"""From the paths that a user gave to the files to check."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from meshclash.files.reading import supported_extensions
from meshclash.plugins import discovery
from meshclash.validation.config.files import Configs
from meshclash.validation.config.policy import Config

# A pass should not be taken to cover these, so a report says that they were left out.
_OTHER_MODELS = (".3ds", ".blend", ".fbx", ".iges", ".igs", ".usd", ".usda", ".usdc", ".usdz")


class Target(NamedTuple):
    """A file to check, or with an `error` a path that cannot be."""

    path: str
    root: str | None
    """The folder that it was found in."""
    config: Config
    error: str | None = None


@dataclass
class Survey:
    """The files to check: in the order given, a folder's sorted by name, and each only once."""

    targets: list[Target] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)


def survey(
    paths: Iterable[str], configs: Configs, *, root: str | None = None, force_exclude: bool = False
) -> Survey:
    """A file that is named is checked even if its config excludes it, unless `force_exclude`."""
    endings = supported_extensions(discovery.readers())
    result = Survey()
    unique: dict[str, Target] = {}
    for path in paths:
        if os.path.isdir(path):
            found = list(_walk(path, root or path, configs, endings + _OTHER_MODELS))
            others = {t.path for t in found if not t.error and not t.path.lower().endswith(endings)}
            result.unsupported += sorted(others)
            kept = [target for target in found if target.path not in others]
            if not kept and not (force_exclude and configs.of(path).excludes(path, folder=True)):
                kept = [Target(path, None, configs.of(path), _nothing(configs.of(path), endings))]
        else:
            error = None if os.path.lexists(path) else "there is no such file or folder"
            config = configs.of(os.path.dirname(path))
            excluded = force_exclude and config.excludes(path)
            kept = [] if excluded else [Target(path, root, config, error)]
        for target in kept:
            unique.setdefault(os.path.abspath(target.path), target)
    result.targets = list(unique.values())
    return result


def _nothing(config: Config, endings: tuple[str, ...]) -> str:
    """A run that checked nothing must not pass."""
    besides = " and is not excluded" if config.exclude else ""
    return f"the folder holds no model that can be read ({', '.join(endings)}){besides}"


def _walk(top: str, root: str, configs: Configs, endings: tuple[str, ...]) -> Iterator[Target]:
    """Hidden files and folders, `node_modules` and links to folders are passed over."""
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
            if name.lower().endswith(endings) and not (name[0] == "." or config.excludes(path)):
                yield Target(path, root, config)
    for error in refused:
        yield Target(error.filename, root, configs.of(top), f"it cannot be read: {error.strerror}")
