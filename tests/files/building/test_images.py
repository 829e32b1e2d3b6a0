import io
import struct

import numpy as np
import PIL.Image
import pytest

from meshclash.files.building.images import image_damage


def encoded(kind, **options):
    stream, pixels = io.BytesIO(), np.random.default_rng(1).integers(0, 256, (24, 40, 3), np.uint8)
    PIL.Image.fromarray(pixels).save(stream, kind, **options)
    return stream.getvalue()


def ktx2():
    header = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I32x", 37, 1, 4, 4, 0, 0, 1, 1, 0)
    return header + struct.pack("<3Q", 104, 64, 64) + bytes(64)


IMAGES = {
    "a.png": encoded("PNG"),
    "a.jpg": encoded("JPEG", comment=b"a thumbnail ends with \xff\xd9"),
    "progressive.JPEG": encoded("JPEG", progressive=True, restart_marker_blocks=2),
    "a.webp": encoded("WEBP"),
    "a.bmp": encoded("BMP"),
    "a.gif": encoded("GIF"),
    "a.tga": encoded("TGA"),
    "plain.dds": encoded("DDS"),
    "blocks.dds": encoded("DDS", pixel_format="DXT5"),
    "dx10.dds": encoded("DDS", pixel_format="BC3"),
    "a.ktx2": ktx2(),
}


@pytest.mark.parametrize("name", IMAGES)
def test_a_whole_image_passes_and_a_cut_one_does_not(name):
    content = IMAGES[name]
    assert image_damage(content, name) is None
    assert image_damage(content + bytes(7), name) is None
    for length in (1, 15, len(content) // 2, len(content) - 30):
        assert image_damage(content[:length], name) == "is cut short"


def test_corrupt_images():
    flipped = bytearray(IMAGES["a.png"])
    flipped[200] ^= 1
    assert image_damage(bytes(flipped), "a.png") == "is corrupt: a checksum does not match"
    assert image_damage(b"<html>404</html>", "image/png") == "is corrupt: it is not a PNG image"


def test_a_wrong_extension_or_an_unknown_format_is_no_damage():
    assert image_damage(IMAGES["a.jpg"], "a.png") is None
    assert image_damage(encoded("TIFF"), "a.png") is None
    assert image_damage(b"v/1\x01 and so on", "a.exr") is None
