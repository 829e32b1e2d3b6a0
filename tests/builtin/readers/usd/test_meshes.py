import io
import zipfile

import numpy as np
import pytest
from PIL import Image

import meshclash as mc
from oracles.formats import usd
from oracles.formats.usd import cube, layer, moved, prim

BINDS = 'prepend apiSchemas = ["MaterialBindingAPI"]'
SKINNED = 'prepend apiSchemas = ["SkelBindingAPI"]'


def material(name, color="(1, 0, 0)", image=None):
    diffuse = f".connect = </{name}/image.outputs:rgb>" if image else f" = {color}"
    surface = 'uniform token info:id = "UsdPreviewSurface"\ntoken outputs:surface'
    texture = f'uniform token info:id = "UsdUVTexture"\nasset inputs:file = @{image}@'
    return prim(
        "Material",
        name,
        f"token outputs:surface.connect = </{name}/surface.outputs:surface>",
        prim("Shader", "surface", surface, f"color3f inputs:diffuseColor{diffuse}"),
        prim("Shader", "image", texture, "float3 outputs:rgb") if image else "",
    )


def primvar(declaration, values, interpolation):
    return f'{declaration} = {values} (\ninterpolation = "{interpolation}"\n)'


def png():
    stream = io.BytesIO()
    Image.new("RGB", (2, 3)).save(stream, "PNG")
    return stream.getvalue()


def test_a_left_handed_mesh_is_reversed(load):
    scene = load(cube("right"), cube("left", 'uniform token orientation = "leftHanded"'))
    assert [usd.volume(part) for part in scene] == pytest.approx([1, -1])


def test_holes_are_left_out_and_faces_keep_their_numbers(load):
    mesh = load(cube("a", "int[] holeIndices = [0, 4]"))["a"].mesh
    assert mesh.source_face.tolist() == [1, 1, 2, 2, 3, 3, 5, 5]


def test_a_concave_polygon_keeps_its_area_and_a_cage_is_noted(load):
    points = "point3f[] points = [(4,0,0), (3,1,0), (4,2,0), (0,2,0), (0,0,0)]"
    faces = "int[] faceVertexCounts = [2, 5]\nint[] faceVertexIndices = [0, 1, 0, 1, 2, 3, 4]"
    scene = load(prim("Mesh", "flag", points, faces))
    assert usd.area(*scene) == pytest.approx(7)
    assert "control cage" in scene.notes[0].message and "three corners" in scene.notes[1].message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1,5,7,3]", "1,5,7,8]"),
        ("1,5,7,3]", "1,5,7,-1]"),
        ("1,5,7,3]", "1,5,7]"),
        ("[4, 4,", "[12, -4,"),
        ("uniform token sub", "int[] holeIndices = [6]\nuniform token sub"),
    ],
)
def test_bad_indices_are_refused(load, old, new):
    with pytest.raises(mc.LoadError, match="/cube"):
        load(cube().replace(old, new))


@pytest.mark.parametrize("orientation", ["rightHanded", "leftHanded"])
def test_each_corner_keeps_its_uv(load, orientation):
    points = [0, 1, 3, 2, 4, 6, 7, 5, 0, 4, 5, 1, 2, 3, 7, 6, 0, 2, 6, 4, 1, 5, 7, 3]
    uv = [(point, corner // 12) for corner, point in enumerate(points)]
    st = primvar("texCoord2f[] primvars:st", uv[::-1], "faceVarying")
    indices = f"int[] primvars:st:indices = {list(range(24))[::-1]}"
    mesh = load(cube("a", st, indices, f'uniform token orientation = "{orientation}"'))["a"].mesh
    assert len(mesh.vertices) == len(set(uv))
    assert (mesh.uv[:, 0] == mesh.vertices @ (4, 2, 1)).all()
    assert (mesh.source_face // 3 == mesh.uv[mesh.faces, 1].T).all()


def test_display_colours_are_inherited_or_given_by_face_or_vertex(load):
    name = "color3f[] primvars:displayColor"
    scene = load(
        prim("Xform", "group", f"{name} = [(0, 1, 0)]", cube("whole"), prim("Cube", "shape")),
        cube("faces", primvar(name, [(1, 0, 0)] * 5 + [(0, 0, 1)], "uniform")),
        cube("vertices", primvar(name, [(1, 0, 0)] * 7 + [(0, 0, 1)], "vertex")),
        cube("short", primvar(name, [(1, 0, 0)] * 7, "vertex")),
    )
    for part in (scene["whole"], scene["shape"]):
        assert part.mesh.materials[0].color == (0, 1, 0, 1)
    mesh = scene["faces"].mesh
    assert [mesh.materials[i].color[2] for i in mesh.face_material] == [0] * 10 + [1] * 2
    assert np.flatnonzero(scene["vertices"].mesh.colors[:, 2]).tolist() == [7]
    assert "does not fit" in scene.notes[0].message


def test_subsets_bind_materials_to_faces(load):
    top = prim(
        "GeomSubset", "top", "int[] indices = [5]\nrel material:binding = </blue>", meta=BINDS
    )
    painted = cube("a", "rel material:binding = </red>", top, meta=BINDS)
    mesh = load(material("red"), material("blue", "(0, 0, 1)"), painted)["a"].mesh
    assert [mesh.materials[i].name for i in mesh.face_material] == ["red"] * 10 + ["blue"] * 2
    assert mesh.materials[1].color == (0, 0, 1, 1)


def test_instances_take_the_material_that_is_bound_above_them(load):
    meta = f"{BINDS}\ninstanceable = true\nreferences = </source>"
    names = ["red", "blue", "red"]
    copies = (
        prim("Xform", f"n{n}", f"rel material:binding = </{name}>", meta=meta)
        for n, name in enumerate(names)
    )
    source = prim("Xform", "source", cube(), specifier="class")
    scene = load(material("red"), material("blue"), source, *copies)
    assert [part.mesh.materials[0].name for part in scene] == names


@pytest.mark.parametrize(
    ("image", "missing"),
    [("./a.png", False), ("a.<UDIM>.png", False), ("b.png", True), ("../a.png", True)],
)
def test_a_texture_is_found_or_missing_in_a_folder_and_a_package(load, tmp_path, image, missing):
    prims = material("m", image=image), cube("a", "rel material:binding = </m>", meta=BINDS)
    (tmp_path / "a.png").write_bytes(png())
    with zipfile.ZipFile(tmp_path / "a.usdz", "w") as package:
        package.writestr("a.usda", layer(*prims))
        for name in ("a.png", "a.1002.png"):
            package.writestr(name, png())
            (tmp_path / "models" / name).write_bytes(png())
    in_folder, packed = load(*prims), mc.load(tmp_path / "a.usdz")
    assert in_folder.missing_textures == ({"a": (image,)} if missing else {})
    assert bool(packed.missing_textures) == missing
    for scene in () if missing else (in_folder, packed):
        assert scene["a"].mesh.materials[0].texture.size == (2, 3)


def test_blend_shapes_and_then_joints_pose_a_mesh_in_its_skeletons_space(load):
    identity = "((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,0,0,1))"
    animation = prim(
        "SkelAnimation",
        "clip",
        'uniform token[] joints = ["root"]\nuniform token[] blendShapes = ["other", "tall"]',
        "float3[] translations.timeSamples = {1: [(0, 3, 0)], 2: [(0, 9, 0)]}",
        "quatf[] rotations = [(1, 0, 0, 0)]\nhalf3[] scales = [(1, 1, 2)]",
        "float[] blendShapeWeights = [1, 0.5]",
    )
    skeleton = prim(
        "Skeleton",
        "bones",
        'uniform token[] joints = ["root"]\nrel skel:animationSource = </rig/clip>',
        *(f"uniform matrix4d[] {each}Transforms = [{identity}]" for each in ("bind", "rest")),
        moved(10),
        meta=SKINNED,
    )
    bound = (
        "rel skel:skeleton = </rig/bones>",
        "int[] primvars:skel:jointIndices = [0]\nfloat[] primvars:skel:jointWeights = [1]",
        moved(100),
    )
    target = "uniform vector3f[] offsets = [(0, 0, 2)]\nuniform int[] pointIndices = [7]"
    blended = 'uniform token[] skel:blendShapes = ["tall"]\nrel skel:blendShapeTargets = </rig/t>'
    scene = load(
        prim(
            "SkelRoot",
            "rig",
            *(animation, skeleton, prim("BlendShape", "t", target), cube("plain")),
            cube("skin", *bound, blended, meta=SKINNED),
            prim("Cube", "shape", *bound, meta=SKINNED),
        )
    )
    assert usd.box(scene["skin"]).tolist() == [[10, 3, 0], [11, 4, 4]]
    assert usd.box(scene["shape"]).tolist() == [[9, 2, -2], [11, 4, 2]]
    assert usd.box(scene["plain"]).tolist() == [[0, 0, 0], [1, 1, 1]]
    assert scene["skin"].metadata["id"] == "/rig/skin"
