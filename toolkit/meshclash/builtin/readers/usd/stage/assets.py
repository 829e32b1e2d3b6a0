"""Finding and reading the files that layers name, in folders and in USDZ packages."""

import io
import os
import posixpath
import zipfile
import zlib
from pathlib import PureWindowsPath

from meshclash.plugins import ReadContext

# A file's path, followed by a member's name for each package that it lies in.
Location = tuple[str, ...]


class Assets:
    """Reads through the context, so the limits and the rule for references apply."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._folder = os.path.realpath(context.path.parent)
        self._packages: dict[Location, zipfile.ZipFile] = {}
        self.root: Location = (f"{self._folder}{os.sep}{context.path.name}",)

    def candidates(self, written: str, anchor: Location) -> tuple[Location, ...]:
        """Return where the layer at `anchor` may mean by a path, in the order of OpenUSD's search.

        A path that starts with neither `.` nor `/` is also looked for at the top of the package and
        beside the model. OpenUSD would try the current folder too, which is left out here.
        """
        first, *members = written.replace("\\", "/").rstrip("]").split("[")
        if not (members and written.endswith("]")):
            first, members = written.replace("\\", "/"), []
        if "://" in first or first.startswith("/") or PureWindowsPath(first).drive:
            return ((first, *members),)
        anchors = [anchor]
        if not first.startswith(("./", "../")):
            anchors += [(*anchor[:-1], ""), self.root] if len(anchor) > 1 else [self.root]
        return tuple(dict.fromkeys((*_beside(each, first), *members) for each in anchors))

    def find(self, candidates: tuple[Location, ...]) -> Location:
        """Return the first location that exists, or else the first of all."""
        return next(filter(self.exists, candidates), candidates[0])

    def exists(self, location: Location) -> bool:
        try:
            if len(location) == 1:
                return self._context.locate(location[0]).exists()
            return location[-1] in self._package(location[:-1]).NameToInfo
        except (ValueError, OSError):
            return False

    def read(self, location: Location) -> bytes:
        """Raise `ValueError` with the cause alone if there is nothing to read."""
        if len(location) > 1:
            if location[-1] not in (package := self._package(location[:-1])).NameToInfo:
                raise ValueError("the package has no such file")
            return package.read(location[-1])
        name = None if location == self.root else location[0]
        try:
            return self._context.read(name)
        except ValueError as error:
            raise ValueError(str(error).removeprefix(f"it refers to {name!r}, but ")) from None

    def layer_in(self, location: Location) -> Location:
        """Return a file's own location, or that of its first member if it is a package."""
        while location[-1].lower().endswith(".usdz"):
            self._context.limits.enforce("node_depth", len(location))
            if not (members := self._package(location).namelist()):
                raise ValueError("the package is empty")
            location = (*location, members[0])
        return location

    def name(self, location: Location) -> str:
        """Return a location as a path from the model's folder."""
        file = location[0]
        if "://" not in file and PureWindowsPath(file).drive == PureWindowsPath(self._folder).drive:
            file = os.path.relpath(file, self._folder).replace(os.sep, "/")
        return "[".join((file, *location[1:])) + "]" * (len(location) - 1)

    def _package(self, location: Location) -> zipfile.ZipFile:
        """Open a package and test its checksums. OpenUSD opens one that is cut or damaged."""
        if location not in self._packages:
            content = self.read(location)
            try:
                package = zipfile.ZipFile(io.BytesIO(content))
                if any(member.header_offset < 0 for member in package.infolist()):
                    raise zipfile.BadZipFile  # Bytes are missing before its directory.
                if any(member.compress_type for member in package.infolist()):
                    raise ValueError("its files are compressed, which USDZ does not allow")
                self._context.unpack(sum(member.file_size for member in package.infolist()))
                if damaged := package.testzip():
                    raise ValueError(f"{damaged!r} in the package is damaged")
            except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, OverflowError):
                cause = "truncated or damaged" if content[:2] == b"PK" else "not a USDZ package"
                raise ValueError(f"it is {cause}") from None
            self._packages[location] = package
        return self._packages[location]


def _beside(anchor: Location, name: str) -> Location:
    paths = os.path if len(anchor) == 1 else posixpath
    return (*anchor[:-1], paths.normpath(paths.join(paths.dirname(anchor[-1]), name)))
