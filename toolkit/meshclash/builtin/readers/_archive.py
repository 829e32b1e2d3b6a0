"""Reading zip archives of XML files, the container of 3MF and 3DXML, within the limits."""

import io
import zipfile
import zlib
from collections.abc import Mapping

from meshclash.builtin.readers._xml import Element, parse_xml
from meshclash.plugins import ReadContext

_ZIP_ERRORS = (zipfile.BadZipFile, ValueError, RuntimeError)
_ENCRYPTED = 1  # among a member's flags


class Archive:
    """The model's zip archive. A member's name matches in any case, with or without a first `/`."""

    def __init__(self, context: ReadContext) -> None:
        self._context, content = context, context.read()
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _ZIP_ERRORS:
            cause = "truncated or damaged" if content.startswith(b"PK") else "not a zip archive"
            raise ValueError(f"it is {cause}") from None
        self._members = {member_name(each.filename): each for each in self._zip.infolist()}
        self._contents: dict[zipfile.ZipInfo, bytes] = {}
        context.unpack(sum(each.file_size for each in self._zip.infolist()))

    def __contains__(self, name: str) -> bool:
        return member_name(name) in self._members

    def names(self) -> list[str]:
        return [each.filename for each in self._members.values()]

    def read(self, name: str) -> bytes:
        member = self._members.get(member_name(name))
        if member is None:
            raise ValueError(f"the archive lacks {name!r}")
        if member in self._contents:
            return self._contents[member]
        # Only these methods unpack in bounded memory when a member understates its size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(
                f"{name!r} in the archive is compressed by another method than Deflate"
            )
        try:
            with self._zip.open(member) as stream:
                return self._contents.setdefault(member, stream.read(member.file_size + 1))
        except (*_ZIP_ERRORS, zlib.error, EOFError):
            cause = "encrypted" if member.flag_bits & _ENCRYPTED else "damaged"
            raise ValueError(f"{name!r} in the archive is {cause}") from None

    def xml(self, name: str) -> Element:
        content = self.read(name)
        try:
            return parse_xml(self._context, content)
        except ValueError as error:
            raise ValueError(f"{name!r} in the archive is not valid XML: {error}") from None


def member_name(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").lower()


def pack_archive(members: Mapping[str, bytes]) -> io.BytesIO:
    """Make an uncompressed archive in memory, for trimesh to read."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    stream.seek(0)
    return stream
