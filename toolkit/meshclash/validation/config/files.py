"""Finding and reading `meshclash.toml` and `[tool.meshclash]`."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from meshclash.errors import ArgumentError, LoadError
from meshclash.validation.config.policy import Config
from meshclash.validation.documents import read_document


def config_from(table: Mapping[str, Any], source: Path | None = None) -> Config:
    """A config from its content. Its paths are relative to `source`, or to the working folder."""
    from meshclash.validation.config.schema import parse_config

    folder = Path(os.path.abspath(source)).parent if source else Path.cwd()
    return parse_config(table, folder, source)


def read_config(path: Path) -> Config:
    """The config in a file, or a `LoadError`."""
    config = _config_in(path)
    if config is None:
        raise LoadError(path, "it has no [tool.meshclash] table")
    return config


class Configs:
    """The config for each folder: the `chosen` one, or the nearest above; `flags` overrule it.

    A folder with none above it gets that of the working folder.
    """

    def __init__(self, chosen: Config | None = None, flags: Config | None = None) -> None:
        self._chosen = chosen
        self._flags = flags or Config()
        self._nearest: dict[Path, Config | None] = {}
        self._final: dict[str, Config] = {}

    def of(self, folder: str) -> Config:
        if folder not in self._final:
            place = Path(os.path.abspath(folder))  # `..` must go, and links stay
            config = self._chosen or self._above(place) or self._above(Path.cwd()) or Config()
            self._final[folder] = config.under(self._flags)
        return self._final[folder]

    def files(self) -> set[Path]:
        """The config and baseline files in use so far."""
        used = self._final.values()
        return {path for config in used for path in (config.source, config.baseline) if path}

    def _above(self, folder: Path) -> Config | None:
        for place in (folder, *folder.parents):
            if place not in self._nearest:
                files = (place / name for name in ("meshclash.toml", "pyproject.toml"))
                found = (_config_in(file) for file in files if os.path.isfile(file))
                self._nearest[place] = next(filter(None, found), None)
            if config := self._nearest[place]:
                return config
        return None


def _config_in(path: Path) -> Config | None:
    shared = path.name == "pyproject.toml"
    if shared and b"meshclash" not in path.read_bytes():  # its faults are then none of ours
        return None
    document = read_document(path, tomllib.loads, "TOML")
    tools = document.get("tool")
    nested = tools.get("meshclash") if isinstance(tools, dict) else None
    if shared and nested is None:
        return None
    table = nested if nested is not None and (shared or len(document) == 1) else document
    if not isinstance(table, dict):
        raise LoadError(path, "tool.meshclash must be a table")
    try:
        return config_from(table, path)
    except ArgumentError as error:
        raise LoadError(path, str(error)) from None
