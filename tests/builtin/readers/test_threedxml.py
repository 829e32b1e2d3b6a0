import numpy as np

from files import writers
from files.writers import POINTS, PYRAMID, TRIANGLES, row, surface, triangles


def test_a_part_has_its_instances_path_and_its_products_name(read):
    scene = read("a.3dxml", writers.threedxml()).scene
    assert (scene.units, scene.up, scene.notes) == ("mm", None, ())
    assert [(part.path, part.metadata["product"]) for part in scene] == [(("plate-0",), "plate")]


def test_a_product_without_faces_is_noted(read):
    content = writers.threedxml(writers.shape_3dxml(), writers.shape_3dxml("<Edges/>"))
    assert "without faces, such as 'plate'" in read("a.3dxml", content).notes[0]


def test_faces_without_vertices_are_not_skipped(refusal):
    bare = '<Rep><Faces><Face triangles="0 1 2"/></Faces></Rep></Root>'
    content = writers.threedxml(writers.shape_3dxml().replace("</Root>", bare))
    assert "faces without vertices" in refusal("a.3dxml", content)


def test_3dxml_products_with_one_name_stay_apart(read):
    content = writers.threedxml(writers.shape_3dxml(), writers.shape_3dxml(points=2 * POINTS))
    small, large = read("a.3dxml", content).scene
    assert surface(triangles([small])) == PYRAMID
    assert np.array_equal(triangles([large]), (2 * POINTS + [10, 0, 0])[TRIANGLES])


def test_3dxml_faces_are_read_once_at_full_detail(read):
    faces = "".join(f'<Face triangles="{row(each)}"/>' for each in TRIANGLES)
    coarse = '<PolygonalLOD><Faces><Face triangles="0 1 2"/></Faces></PolygonalLOD>'
    content = writers.threedxml(writers.shape_3dxml(f"{coarse}<Faces>{faces}</Faces>"))
    assert np.array_equal(triangles(read("a.3dxml", content).scene), POINTS[TRIANGLES])


def test_a_3dxml_texture(read):
    uv = f"<TextureCoordinates>{row(POINTS[:, :2] / 2)}</TextureCoordinates></VertexBuffer>"
    use = '<MaterialApplication><MaterialId id="urn:3DXML:M#1"/></MaterialApplication>'
    shape = writers.shape_3dxml().replace(
        "</VertexBuffer>", f"{uv}<SurfaceAttributes>{use}</SurfaceAttributes>"
    )
    materials = {
        "CATMaterialRef.3dxml": '<a><MaterialDomain id="1" associatedFile="urn:3DXML:looks"/></a>',
        "looks": '<a><Feature Alias="RenderingFeature">'
        '<Attr Name="TextureImage" Value="urn:3DXML:images#2"/></Feature></a>',
        "images": '<a><CATRepImage><CATRepresentationImage id="2" associatedFile="red.png"/>'
        "</CATRepImage></a>",
        "red.png": writers.png(),
    }
    (part,) = read("a.3dxml", writers.archive(writers.members_3dxml(shape) | materials)).scene
    assert np.array_equal(part.mesh.uv, part.mesh.vertices[:, :2] / 2)
    assert part.mesh.materials[0].texture.getpixel((0, 0)) == (255, 0, 0)


def test_a_3dxml_shape_that_cannot_be_read_is_not_skipped(refusal):
    sound = writers.shape_3dxml()
    assert "binary" in refusal("a.3dxml", writers.threedxml(sound, b"V5_CFV3\0\0"))
    assert "'1.3DRep'" in refusal("a.3dxml", writers.threedxml(sound, sound[:-40]))
