import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from files import writers
from files.writers import POINTS, PYRAMID, row, surface, triangles

CORNERS = '<input semantic="VERTEX" source="#vertices" offset="0"/>'
SHAPE = '<instance_geometry url="#shape"/>'
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])


def with_primitives(points, primitives):
    head, _, rest = writers.dae(points).decode().partition("<polylist")
    return head + primitives + rest.partition("</polylist>")[2]


def area_vectors(scene):
    a, b, c = triangles(scene).swapaxes(0, 1)
    return np.cross(b - a, c - a) / 2


@pytest.mark.parametrize(("offset", "before", "after"), [(3, 0, 0), (0, 0, 3), (2, 1, 2)])
def test_an_accessor_skips_by_offset_stride_and_unnamed_parameters(read, offset, before, after):
    table = np.pad(POINTS, [(0, 0), (before, after)], constant_values=9)
    numbers = row([9] * offset + table.ravel().tolist()[: table.size - after])
    accessor = f'offset="{offset}" stride="{table.shape[1]}">' + "<param/>" * before
    content = writers.dae().decode().replace(row(POINTS), numbers).replace('stride="3">', accessor)
    assert surface(triangles(read("a.dae", content).scene)) == PYRAMID


@pytest.mark.parametrize("seed", range(6))
def test_holes_in_any_plane_and_either_direction(read, seed):
    turn = Rotation.random(random_state=np.random.default_rng(seed))
    rings = [SQUARE + [9, 0, 0], 4 * SQUARE, SQUARE + [2, 0, 0], SQUARE - [2, 1, 0]]
    holed = "<ph><p>4 5 6 7</p><h>8 9 10 11</h><h>15 14 13 12</h></ph>"
    polygons = f'<polygons count="2">{CORNERS}{holed}<p>0 1 2 3</p></polygons>'
    scene = read("a.dae", with_primitives(turn.apply(np.vstack(rings)), polygons)).scene
    areas = area_vectors(scene) @ turn.apply([0, 0, 1])
    assert areas.min() > -1e-12
    assert np.bincount(scene["pyramid"].mesh.source_face, areas) == pytest.approx([56, 4])


@pytest.mark.parametrize(
    ("tag", "lists"),
    [
        ("tristrips", "<p>0 1 3 2</p>"),
        ("tristrips", "<p>0 1 3 3 3 3 3 1 2</p>"),
        ("trifans", "<p>0 1 2 3</p>"),
        ("triangles", "<p>0 1 2</p><p>0 2 3</p>"),
    ],
)
def test_strips_fans_and_several_lists(read, tag, lists):
    scene = read("a.dae", with_primitives(SQUARE, f"<{tag}>{CORNERS}{lists}</{tag}>")).scene
    assert area_vectors(scene).tolist() == [[0, 0, 2]] * 2


def test_transforms_apply_in_order_with_all_their_digits(read):
    transforms = (
        "<translate>500123.456 5000765.432 0</translate><rotate>0 0 2 90</rotate>"
        "<scale>2 1 1</scale><lookat>0 0 7 0 0 0 0 3 1</lookat>"
    )
    (part,) = read("a.dae", writers.dae(nodes=f"<node>{transforms}{SHAPE}</node>")).scene
    assert part.pose[:3].tolist() == [[0, -1, 0, 500123.456], [2, 0, 0, 5000765.432], [0, 0, 1, 7]]


def test_hierarchy_and_the_ids_that_are_unique(read):
    library = f'<library_nodes><node id="n" name="bolt">{SHAPE}</node></library_nodes>'
    bolts = '<instance_node url="#n"/>' * 2
    nodes = f'<node name="rig"><node id="ID7" name="lid">{SHAPE}{bolts}</node></node>'
    scene = read("a.dae", writers.dae(nodes=nodes, library=library)).scene
    assert [part.path for part in scene] == [("rig", "lid"), *[("rig", "lid", "bolt")] * 2]
    assert [part.metadata.get("id") for part in scene] == ["ID7", None, None]


@pytest.mark.parametrize(
    ("asset", "units", "up"),
    [
        ("", "m", "y"),
        ('<unit meter="0.0254"/><up_axis> Z_UP </up_axis>', "in", "z"),
        ('<unit meter="0,01"/><up_axis>X_UP</up_axis>', "cm", "x"),
    ],
)
def test_unit_and_up_axis(read, asset, units, up):
    content = writers.dae().decode().replace('<unit meter="1" name="unit"/>', asset)
    scene = read("a.dae", content).scene
    assert (scene.units, scene.up) == (units, up)


@pytest.mark.parametrize("metres", ["0", "-1", "inch"])
def test_a_unit_without_a_size_is_refused(refusal, metres):
    assert "size in metres" in refusal("a.dae", writers.dae(metres=metres))


def bound(library):
    binding = '<instance_material symbol="paint" target="#m"/>'
    use = f"<bind_material><technique_common>{binding}</technique_common></bind_material>"
    nodes = f'<node name="a"><instance_geometry url="#shape">{use}</instance_geometry></node>'
    content = writers.dae(nodes=nodes, library=library)
    return content.replace(b"<polylist", b'<polylist material="paint"')


@pytest.mark.parametrize(
    ("parameters", "image"),
    [
        (
            '<newparam sid="s"><surface><init_from>i</init_from></surface></newparam>'
            '<newparam sid="t"><sampler2D><source>s</source></sampler2D></newparam>',
            '<image id="i"><init_from>old%20wood.png</init_from></image>',
        ),
        (
            '<newparam sid="t"><sampler2D><instance_image url="#i"/></sampler2D></newparam>',
            '<image id="i"><init_from><ref>old%20wood.png</ref></init_from></image>',
        ),
        ("", '<image id="t"><init_from>old wood.png</init_from></image>'),
    ],
)
def test_each_way_to_name_a_texture(read, tmp_path, parameters, image):
    (tmp_path / "old wood.png").write_bytes(writers.png())
    shader = '<technique><phong><diffuse><texture texture="t"/></diffuse></phong></technique>'
    effect = f'<effect id="e"><profile_COMMON>{parameters}{shader}</profile_COMMON></effect>'
    material = '<material id="m" name="wood"><instance_effect url="#e"/></material>'
    (loaded,) = read("a.dae", bound(image + effect + material)).scene["a"].mesh.materials
    assert (loaded.name, loaded.texture.size) == ("wood", (2, 2))


def with_geometry(kind):
    nodes = f'<node>{SHAPE}<instance_geometry url="#g"/></node>'
    return writers.dae(nodes=nodes, library=f'<geometry id="g"><{kind}/></geometry>')


def edited(old, new):
    return writers.dae().decode().replace(old, new + old, 1)


@pytest.mark.parametrize(
    ("content", "words", "lossy"),
    [
        (bound(""), "'#m'", False),
        (bound('<material id="m"><instance_effect url="#e"/></material>'), "'#e'", False),
        (edited("<vcount>", '<input semantic="NORMAL" source="#gone"/>'), "NORMAL", False),
        (edited("</mesh>", "<linestrips/>"), "lines", False),
        (edited("</mesh>", "<patches/>"), "<patches>", True),
        (edited("</library_visual_scenes>", '<visual_scene id="b"/>'), "2 scenes", False),
        (edited("<instance_geometry", '<asset><unit meter="2"/></asset>'), "another unit", False),
        (edited("<scene>", "<library_animations><animation/></library_animations>"), "rest", False),
        (with_geometry("brep"), "'g' is not a mesh", True),
        (with_geometry("spline"), "'g' is not a mesh", False),
    ],
    ids=range(10),
)
def test_what_is_left_out_is_noted(read, content, words, lossy):
    scene = read("a.dae", content).scene
    assert surface(triangles(scene)) == PYRAMID
    assert [(words in note.message, note.lossy) for note in scene.notes] == [(True, lossy)]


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


def test_an_entity_is_refused_by_name(refusal):
    content = with_primitives(SQUARE, f"<triangles>{CORNERS}<p>0 1 2 &rest;</p></triangles>")
    doctype = '<!DOCTYPE COLLADA [<!ENTITY rest "0 2 3">]><COLLADA'
    assert "entity &rest;" in refusal("a.dae", content.replace("<COLLADA", doctype))
