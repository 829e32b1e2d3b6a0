"""The ROS package that a robot lies in, and finding the files that the robot names.

The folders around the robot decide what its package is. Nothing in the robot's file does, so a
file cannot widen its own reach by naming a folder above it as a package.
"""

import glob
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from meshclash.plugins import ReadContext

_MANIFEST = "package.xml"
_ROBOT_FOLDERS = (
    "urdf",
    "urdfs",
    "mjcf",
    "xml",
    "xmls",
    "robots",
)  # where a package keeps its robots
_PACKAGE_URI = re.compile(r"(?:package|model)://([^/]*)/(.*)", re.DOTALL)


class Package:
    """Lets the robot refer to the files of its package, and resolves its URIs to relative paths."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._own = Path(os.path.realpath(context.path.parent))
        self._folder = _package_folder(self._own)
        self._folders_named = cache(self._find_folders)
        context.allow(self._folder)

    def resolve(self, uri: str) -> str:
        """Return the name to give the context for a mesh. Raises `ValueError` if there is none."""
        if uri.startswith("file://"):
            path = unquote(uri.removeprefix("file://"))
            return re.sub(r"^/(?=[A-Za-z]:)", "", path)  # as in file:///C:/meshes
        if not (match := _PACKAGE_URI.fullmatch(uri.replace("\\", "/"))):
            return uri
        name, inside = match[1], match[2].lstrip("/")
        stated = [self._relative(folder / inside) for folder in self._folders_named(name)]
        if stated:
            return next(filter(self.has, stated), stated[0])
        for folder in (self._own, self._folder, self._context.root or self._own):
            self.has(self._relative(folder / name / inside))  # the package may appear there later
        # The package was renamed, or only the robot's own folder of it was copied.
        tail = f"/{inside}".rpartition(f"/{self._folder.name}/")[2].lstrip("/")
        for guess in (self._folder / inside, self._folder / tail, self._own / inside):
            if self.has(path := self._relative(guess)):
                self._context.note(
                    f"there is no folder for the package {name!r}, so its files were taken from "
                    "the robot's own"
                )
                return path
        raise ValueError(
            f"it refers to {uri!r}, but the package {name!r} was not found; "
            "give the folder that holds it as --root"
        )

    def has(self, name: str) -> bool:
        """Test whether a file exists and may be read. Either way, the cache will watch it."""
        try:
            return self._context.locate(name).is_file()
        except (ValueError, OSError):
            return False

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._own)).as_posix()

    def _find_folders(self, name: str) -> list[Path]:
        return list(self._candidates(name)) if name.strip(".") else []

    def _candidates(self, name: str) -> Iterator[Path]:
        """Yield the folders with a package's name: above the robot, beside it, under the root."""
        above = [self._own, *self._own.parents]
        yield from (folder for folder in above if folder.name == name)
        beside = (folder / name for folder in above[: above.index(self._folder) + 2])
        yield from filter(os.path.isdir, beside)
        if self._context.root is not None:
            root = Path(os.path.realpath(self._context.root))
            yield from [root] if root.name == name else []
            for depth in range(4):
                yield from sorted(root.glob("*/" * depth + glob.escape(name) + "/"))


def _package_folder(own: Path) -> Path:
    """Return the nearest folder with a manifest, or else the one that ROS's customs point to."""
    above = [own, *own.parents]
    found = [folder for folder in above if os.path.isfile(folder / _MANIFEST)]  # noqa: PTH113
    if own.name.lower() in _ROBOT_FOLDERS:
        found.append(own.parent)
    elif own.parent.name.lower() == "urdf":
        found.append(own.parent.parent)
    found += [folder for folder in above if folder.name.endswith("_description")]
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111
    return next((folder for folder in found if not home.is_relative_to(folder)), own)
