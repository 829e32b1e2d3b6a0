"""The errors that meshclash raises."""

import os


class MeshclashError(Exception):
    """The base of every error that meshclash raises on purpose."""


class ArgumentError(MeshclashError, ValueError):
    """An argument has the wrong shape, type or value. The message names it."""


class NotFoundError(ArgumentError, KeyError):
    """A name or an id that does not exist was asked for."""

    __str__ = Exception.__str__  # KeyError would print the message in quotes


class LoadError(MeshclashError):
    """A file cannot be read: `path` as it was given, and the `reason`."""

    path: str
    reason: str

    def __init__(self, path: str | os.PathLike[str], reason: str) -> None:
        super().__init__(os.fspath(path), reason)
        self.path = os.fspath(path)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"
