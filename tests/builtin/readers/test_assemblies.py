"""3MF, 3DXML, COLLADA and STEP."""

import sys

import numpy as np
import pytest

from files import writers
from files.writers import MESH_3MF, POINTS, PYRAMID, TRIANGLES, row, surface, triangles
from meshclash import Limits

MOVE = 'transform="1 0 0 0 1 0 0 0 1 {} 0 0"'


def test_3mf_components_across_files(read):
    pair = "".join(
        f'<component p:path="/3D/Part.model" objectid="1" {MOVE.format(x)}/>' for x in (1, 2)
    )
    top = writers.model_3mf(
        f'<object id="1" name="pair"><components>{pair}</components></object>',
        "".join(f'<item objectid="1" partnumber="x" {MOVE.format(x)}/>' for x in (10, 20)),
        'unit="inch" requiredextensions="p"',
    )
    part = writers.model_3mf(f'<object id="1">{MESH_3MF}</object>', "")
    scene = read("a.3mf", writers.archive({"3D/3dmodel.model": top, "3D/part.model": part})).scene
    offsets = {part.name: part.pose[0, 3] for part in scene}
    assert offsets == {"pair": 11, "pair_1": 12, "pair_2": 21, "pair_3": 22}
    assert scene.units == "in"
    assert len({part.mesh for part in scene}) == 1


def test_3mf_colours(read):
    colors = '<basematerials id="5"><base displaycolor="#FF0000"/><base displaycolor="#0000FF"/>'
    mesh = MESH_3MF.replace("<triangle ", '<triangle p1="1" ', 1)
    content = writers.threemf(
        f'{colors}</basematerials><object id="1" pid="5" pindex="0">{mesh}</object>'
    )
    mesh = read("a.3mf", content).scene["object 1"].mesh
    assert [mesh.materials[i].color for i in mesh.face_material[:2]] == [(0, 0, 1, 1), (1, 0, 0, 1)]


def test_3mf_faults(refusal):
    def edited(old, new):
        return writers.archive({"3D/3dmodel.model": writers.model_3mf().replace(old, new)})

    loop = '<object id="1"><components><component objectid="1"/></components></object>'
    assert "cycle" in refusal("a.3mf", writers.threemf(loop))
    assert "object 2" in refusal("a.3mf", edited("<build>", '<build><item objectid="2"/>'))
    assert "decimal comma" in refusal("a.3mf", edited("1.5", "1,5"))
    assert "index 9 is out of range" in refusal("a.3mf", edited('v3="4"', 'v3="9"'))
    assert "not valid XML" in refusal("a.3mf", edited("</model>", ""))
    lattice = 'xmlns:b="urn:beamlattice" requiredextensions="b"'
    assert "urn:beamlattice" in refusal("a.3mf", writers.threemf(attributes=lattice))


def test_3mf_with_a_billion_instances_is_refused(refusal):
    levels = "".join(
        f'<object id="{n}"><components>'
        + f'<component objectid="{n + 1}"/>' * 10
        + "</components></object>"
        for n in range(1, 10)
    )
    content = writers.threemf(f'{levels}<object id="10">{MESH_3MF}</object>')
    assert "past the limit nodes" in refusal("a.3mf", content)


@pytest.mark.parametrize("name", ["a.3mf", "a.3dxml"])
def test_an_archive_is_refused_by_its_unpacked_size(refusal, name):
    content = writers.archive({"3D/3dmodel.model": bytes(10**6)})
    assert "unpacks to 1,000,000" in refusal(name, content, limits=Limits(unpacked_bytes=10**5))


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


def test_dae_instances_and_an_unusual_unit(read):
    library = '<library_nodes><node id="n" name="tip"><instance_geometry url="#shape"/></node>'
    nodes = "".join(
        f'<node><translate>{x} 0 0</translate><instance_node url="#n"/></node>' for x in (4, 8)
    )
    content = writers.dae(nodes=nodes, library=library + "</library_nodes>", metres=0.5)
    scene = read("a.dae", content).scene
    assert scene.units == "m"
    assert scene["tip"].mesh is scene["tip_1"].mesh
    assert np.array_equal(scene["tip_1"].pose[0], [0.5, 0, 0, 4])


def test_a_skinned_dae_mesh_is_read_at_rest(read):
    def source(name, kind, values, count, parameter):
        return (
            f'<source id="{name}"><{kind}_array id="{name}s">{values}</{kind}_array>'
            f'<technique_common><accessor source="#{name}s" count="{count}">'
            f'<param name="{parameter}"/></accessor></technique_common></source>'
        )

    joint = '<input semantic="JOINT" source="#joint" offset="0"/>'
    library = (
        '<library_controllers><controller id="c"><skin source="#shape">'
        f"<bind_shape_matrix>{row(np.diag([2, 2, 2, 1]))}</bind_shape_matrix>"
        + source("joint", "Name", "bone", 1, "JOINT")
        + source("bind", "float", row(np.eye(4)), 1, "TRANSFORM")
        + source("weight", "float", "1", 1, "WEIGHT")
        + f'<joints>{joint}<input semantic="INV_BIND_MATRIX" source="#bind"/></joints>'
        f'<vertex_weights count="5">{joint}<input semantic="WEIGHT" source="#weight" offset="1"/>'
        f"<vcount>1 1 1 1 1</vcount><v>{'0 ' * 10}</v></vertex_weights>"
        "</skin></controller></library_controllers>"
    )
    nodes = '<node name="body"><instance_controller url="#c"/></node>'
    model = read("a.dae", writers.dae(nodes=nodes, library=library))
    assert surface(triangles(model.scene) / 2) == PYRAMID
    assert "rest pose" in model.notes[0]


@pytest.mark.parametrize(
    "child",
    [
        '<instance_geometry url="#gone"/>',
        '<instance_node url="#gone"/>',
        '<instance_node url="#b"/>',
        '<node><instance_node url="#b"/></node>',
        "<matrix>1 2 3</matrix>",
    ],
)
def test_a_broken_dae_node_is_not_skipped(refusal, child):
    nodes = f'<node id="a"><instance_geometry url="#shape"/></node><node id="b">{child}</node>'
    assert ("cycle" if "#b" in child else "not valid") in refusal("a.dae", writers.dae(nodes=nodes))


STEP = "ISO-10303-21;\nHEADER;\nENDSEC;\nDATA;\nENDSEC;\nEND-ISO-10303-21;\n"


def test_step_without_the_extra_says_how_to_get_it(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "cascadio", None)
    assert "meshclash[cad]" in refusal("a.stp", STEP)


def test_step_faults_are_named_and_nothing_is_printed(refusal, capfd):
    pytest.importorskip("cascadio")
    assert "truncated" in refusal("a.step", STEP[:30])
    assert "no shape" in refusal("a.step", STEP.replace("DATA;", "DATA;\n#1=POINT(((;"))
    assert capfd.readouterr() == ("", "")
