"""Finding damage in an image file from its structure, without decoding its pixels.

The cost is at most one checksum of the file. Damage within JPEG's coded data is not found.
"""

import re
import struct
import zlib
from collections.abc import Callable
from pathlib import PurePath

_CUT_SHORT = "is cut short"

# The bytes that a 4x4 block takes in DDS, by four-character code and by DXGI format.
_DDS_BLOCK_BYTES = dict.fromkeys([b"DXT1", b"ATI1", b"BC4U", b"BC4S"], 8) | dict.fromkeys(
    [b"DXT2", b"DXT3", b"DXT4", b"DXT5", b"ATI2", b"BC5U", b"BC5S"], 16
)
_DXGI_BLOCK_BYTES = dict.fromkeys([*range(70, 73), *range(79, 82)], 8) | dict.fromkeys(
    [*range(73, 79), *range(82, 85), *range(94, 100)], 16
)
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # those that have a length, and the end
_JPEG_END = b"\xff\xd9"


def image_damage(content: bytes, kind: str) -> str | None:
    """Say what is wrong with an image, as in "is cut short", or return `None`.

    `kind` is the file's name or its media type. A format that is not known here passes.
    """
    if not content:
        return "holds no data that can be read"
    suffix = PurePath(kind.replace("image/", "image.")).suffix.lower()
    check = next((_CHECKS[start] for start in _CHECKS if content.startswith(start)), None)
    if check is None and suffix == ".tga":  # the one common format without a signature
        check = _tga
    if check is None:
        if suffix not in _SUFFIXES_WITH_SIGNATURE or content.startswith(_UNCHECKED_SIGNATURES):
            return None
        is_cut = any(start.startswith(content) for start in _CHECKS)
        return _CUT_SHORT if is_cut else f"is corrupt: it is not a {suffix[1:].upper()} image"
    try:
        return _CUT_SHORT if check(content) > len(content) else None
    except struct.error:
        return _CUT_SHORT
    except ValueError as error:
        return f"is corrupt: {error}"


# Each function below returns the least size that a whole file has, by what this one says.


def _png(content: bytes) -> int:
    view, start, kind = memoryview(content), 8, b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", content, start)
        end = start + 8 + length
        (checksum,) = struct.unpack_from(">I", content, end)
        is_critical = kind[:1].isupper()  # decoders skip an ancillary chunk that is damaged
        if is_critical and zlib.crc32(view[start + 4 : end]) != checksum:
            raise ValueError("a checksum does not match")
        start = end + 4
    return start


def _jpeg(content: bytes) -> int:
    start = 2
    # Skipping each segment by its length passes over the end marker of an embedded thumbnail.
    while marker := _JPEG_MARKER.search(content, start):
        if marker[0] == _JPEG_END:
            return marker.end()
        start = marker.end() + struct.unpack_from(">H", content, marker.end())[0]
    return len(content) + len(_JPEG_END)


def _riff(content: bytes) -> int:
    return 8 + int(struct.unpack_from("<4xI", content)[0])


def _bmp(content: bytes) -> int:
    return int(struct.unpack_from("<2xI", content)[0])


def _gif(content: bytes) -> int:
    return len(content) if content.rstrip(b"\0\r\n\x1a").endswith(b"\0;") else len(content) + 1


def _ktx2(content: bytes) -> int:
    (level_count,) = struct.unpack_from("<40xI", content)
    levels = (struct.unpack_from("<QQ", content, 80 + 24 * n) for n in range(max(level_count, 1)))
    return int(max(offset + length for offset, length in levels))


def _dds(content: bytes) -> int:
    height, width, level_count, code, bits = struct.unpack_from("<12xII8xI52x4sI36x", content)
    size, block_bytes = 128, _DDS_BLOCK_BYTES.get(code)
    if code == b"DX10":
        size, block_bytes = 148, _DXGI_BLOCK_BYTES.get(struct.unpack_from("<I", content, 128)[0])
    for level in range(min(max(level_count, 1), max(height, width).bit_length())):
        rows, columns = max(height >> level, 1), max(width >> level, 1)
        if block_bytes:
            size += block_bytes * ((rows + 3) // 4) * ((columns + 3) // 4)
        else:
            size += rows * columns * bits // 8
    return int(size)


def _tga(content: bytes) -> int:
    id_length, kind, width, height, bits = struct.unpack_from("<BxB9xHHBx", content)
    is_run_length_coded = kind & 8
    return 18 + int(id_length + (0 if is_run_length_coded else width * height * (bits // 8)))


_CHECKS: dict[bytes, Callable[[bytes], int]] = {
    b"\x89PNG\r\n\x1a\n": _png,
    b"\xff\xd8": _jpeg,
    b"RIFF": _riff,
    b"BM": _bmp,
    b"GIF8": _gif,
    b"\xabKTX 20\xbb\r\n\x1a\n": _ktx2,
    b"DDS ": _dds,
}
_SUFFIXES_WITH_SIGNATURE = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".ktx2", ".dds")
# Viewers go by an image's content, so a TIFF, PSD, KTX 1, Basis or AVIF file may have any name.
_UNCHECKED_SIGNATURES = (
    b"II*\0",
    b"MM\0*",
    b"8BPS",
    b"\xabKTX 11",
    b"sB",
    b"\0\0\0\x1cftyp",
    b"\0\0\0 ftyp",
)
