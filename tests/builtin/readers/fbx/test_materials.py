import io

import numpy as np
import pytest
from PIL import Image

from builtin.readers.fbx.writing import Fbx, layer


def png():
    Image.new("RGB", (2, 3)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def textured(path, binary=False, **keywords):
    fbx = Fbx(binary=binary)
    fbx.texture(fbx.add("Material", "wood", to=fbx.cube("crate")), path, **keywords)
    return fbx.content()


def test_each_instance_has_its_own_materials(load):
    fbx = Fbx()
    red = fbx.add("Material", "red", DiffuseColor=(1, 0, 0))
    blue = fbx.add("Material", "blue", DiffuseColor=(0, 0, 1))
    mesh = fbx.mesh(None, layer("Material", "ByPolygon", Materials=[0, 1, 1, 1, 1, 1]))
    for name, materials in {"a": (red, blue), "b": (blue, red), "c": (red, blue)}.items():
        fbx.connect(mesh, node := fbx.node(name))
        for material in materials:
            fbx.connect(material, node)
    a, b, c = (part.mesh for part in load(fbx))
    assert a is c and np.bincount(a.face_material).tolist() == [2, 10]
    assert [each.name for each in b.materials] == ["blue", "red"]
    assert list(a.materials[0].color) == [1, 0, 0, 1]


@pytest.mark.parametrize("binary", [False, True])
def test_an_embedded_image_needs_no_file_and_is_checked(read, binary):
    model = read("model.fbx", textured("wood.png", binary, content=png()))
    assert model.scene["crate"].mesh.materials[0].texture.size == (2, 3)
    assert not model.missing_textures and not model.dependencies
    cut = read("model.fbx", textured("wood.png", binary, content=png()[:-9]))
    ((name, fault),) = cut.scene["crate"].mesh.materials[0].damaged_images
    assert "wood.png" in name and fault == "is cut short"


@pytest.mark.parametrize("place", ["maps/wood.png", "wood.png", "model.fbm/wood.png"])
def test_an_image_is_found_where_programs_look_and_is_a_dependency(read, tmp_path, place):
    content = textured("maps\\wood.png")
    before = read("model.fbx", content)
    assert before.missing_textures == {"crate": ("maps\\wood.png",)}
    assert tmp_path / place in before.dependencies
    (tmp_path / place).parent.mkdir(exist_ok=True)
    (tmp_path / place).write_bytes(png())
    after = read("model.fbx", content)
    assert after.scene["crate"].mesh.materials[0].texture.size == (2, 3)
    assert len(after.notes) == (place != "maps/wood.png")


def test_an_image_outside_the_folder_is_read_only_under_the_root(read, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "bumps.png").write_bytes(png())
    content = textured("../bumps.png", slot="NormalMap")
    outside = read("models/model.fbx", content)
    assert outside.missing_textures and tmp_path / "bumps.png" not in outside.dependencies
    assert not read("models/model.fbx", content, root=tmp_path).missing_textures
