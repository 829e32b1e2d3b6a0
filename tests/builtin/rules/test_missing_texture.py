import base64
import struct

import pytest

import meshclash as mc
from files.writers import Gltf, png

KTX2 = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<28xI36x3Q4x", 1, 104, 4, 4)


def textured(folder, image, slot="baseColorTexture"):
    gltf = Gltf()
    gltf.primitive["material"] = 0
    gltf.document |= {
        "materials": [{"pbrMetallicRoughness": {slot: {"index": 0}}}],
        "textures": [{"extensions": {"KHR_texture_basisu": {"source": 0}}}],
        "images": [
            {"bufferView": gltf.view(image)} if isinstance(image, bytes) else {"uri": image}
        ],
    }
    (folder / "a.glb").write_bytes(gltf.binary())
    return folder / "a.glb"


def messages(model):
    return [each.message for each in mc.check(model, {"select": ["missing-texture"]}).findings]


def test_an_image_that_cannot_be_decoded_is_still_a_texture(tmp_path):
    (tmp_path / "paint.ktx2").write_bytes(KTX2)
    path = textured(tmp_path, "paint.ktx2")
    (material,) = mc.load(path)["pyramid"].mesh.materials
    assert material.textured and material.texture is None
    assert messages(path) == []


@pytest.mark.parametrize("slot", ["baseColorTexture", "metallicRoughnessTexture"])
@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (None, "is missing"),
        (png()[:-20], "is cut short"),
        (b"", "is unreadable: the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1", "is unreadable: it is a Git LFS pointer"),
    ],
    ids=["missing", "cut", "empty", "pointer"],
)
def test_the_message_says_what_is_wrong_with_a_file(tmp_path, slot, content, fault):
    if content is not None:
        (tmp_path / "paint.png").write_bytes(content)
    (message,) = messages(textured(tmp_path, "paint.png", slot))
    assert message.startswith(f"a material needs 'paint.png', which {fault}")


def test_a_damaged_image_within_the_model(tmp_path):
    path = textured(tmp_path, KTX2[:-1])
    assert messages(path) == ["a material needs 'images[0]', which is cut short"]
    assert messages(mc.load(path)) == messages(path)
    uri = "data:image/png;base64," + base64.b64encode(png()).decode()[:41]
    assert "holds no data" in messages(textured(tmp_path, uri))[0]
