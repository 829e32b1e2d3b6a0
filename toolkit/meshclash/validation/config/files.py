"""Finding and reading `meshclash.toml` and `[tool.meshclash]`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from meshclash.errors import ArgumentError, LoadError
from meshclash.plugins.rule import Rule
from meshclash.validation.config.policy import Config, with_installed
from meshclash.validation.documents import parse_toml, read_document


def config_from(
    table: Mapping[str, Any], source: Path | None = None, own_rules: Sequence[Rule] = ()
) -> Config:
    """Parse a config's content. Its paths are relative to `source`, or else the working folder."""
    from meshclash.validation.config.schema import parse_config

    folder = Path(os.path.abspath(source)).parent if source else Path.cwd()
    return parse_config(table, folder, source, with_installed(own_rules))


def read_config(path: Path, own_rules: Sequence[Rule] = ()) -> Config:
    """Read a config file, or raise a `LoadError`."""
    config = _config_in(path, own_rules)
    if config is None:
        raise LoadError(path, "it has no [tool.meshclash] table")
    return config


class Configs:
    """Finds the config for each folder, and applies the command line's `flags` to it.

    The config is the `explicit` one if there is one, or else the nearest in or above the folder, or
    else the nearest in or above the working folder.
    """

    def __init__(self, explicit: Config | None = None, flags: Config | None = None) -> None:
        self._explicit = explicit
        self._flags = flags or Config()
        self._own_rules = [rule for layer in self._flags.layers for rule in layer.own_rules]
        self._nearest: dict[Path, Config | None] = {}
        self._by_folder: dict[str, Config] = {}

    def of(self, folder: str) -> Config:
        if folder not in self._by_folder:
            path = Path(os.path.abspath(folder))  # This removes `..` but keeps symlinks.
            config = (
                self._explicit
                or self._nearest_above(path)
                or self._nearest_above(Path.cwd())
                or Config()
            )
            self._by_folder[folder] = config.under(self._flags)
        return self._by_folder[folder]

    def files(self) -> set[Path]:
        """Return the config files and baseline files that have been used so far."""
        used = self._by_folder.values()
        return {path for config in used for path in (config.source, config.baseline) if path}

    def _nearest_above(self, folder: Path) -> Config | None:
        for ancestor in (folder, *folder.parents):
            if ancestor not in self._nearest:
                files = (ancestor / name for name in ("meshclash.toml", "pyproject.toml"))
                found = (
                    _config_in(file, self._own_rules) for file in files if os.path.isfile(file)
                )
                self._nearest[ancestor] = next(filter(None, found), None)
            if config := self._nearest[ancestor]:
                return config
        return None


def _config_in(path: Path, own_rules: Sequence[Rule]) -> Config | None:
    is_pyproject = path.name == "pyproject.toml"
    # A pyproject.toml that does not mention meshclash is not parsed, so it cannot cause an error.
    if is_pyproject and b"meshclash" not in path.read_bytes():
        return None
    document = read_document(path, parse_toml)
    tools = document.get("tool")
    nested = tools.get("meshclash") if isinstance(tools, dict) else None
    if is_pyproject and nested is None:
        return None
    table = nested if nested is not None and (is_pyproject or len(document) == 1) else document
    if not isinstance(table, dict):
        raise LoadError(path, "tool.meshclash must be a table")
    try:
        return config_from(table, path, own_rules)
    except ArgumentError as error:
        raise LoadError(path, str(error)) from None
