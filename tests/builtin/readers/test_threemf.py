import numpy as np
import pytest

from files import writers
from files.writers import MESH_3MF, POINTS, PYRAMID, TRIANGLES, surface, triangles
from meshclash import Limits

MOVE = 'transform="1 0 0 0 1 0 0 0 1 {} 0 0"'
PYRAMID_OBJECT = f'<object id="1" name="pyramid">{MESH_3MF}</object>'


def project(config, settings, *arguments):
    members = {"3D/3dmodel.model": writers.model_3mf(*arguments)}
    return writers.archive(members | {f"Metadata/{config}.config": f"<config>{settings}</config>"})


def prusa(setting, last=5):
    """An object whose first volume has this setting, and whose second is the pyramid."""
    mesh = writers.mesh_3mf(np.vstack([POINTS + 1, POINTS]), np.vstack([TRIANGLES, TRIANGLES + 5]))
    volume = f'<volume firstid="0" lastid="{last}"><metadata type="volume" {setting}/></volume>'
    settings = f'<object id="1">{volume}<volume firstid="6" lastid="11"/></object>'
    return project("Slic3r_PE_model", settings, f'<object id="1">{mesh}</object>')


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('key="volume_type" value="ParameterModifier"', "modifier"),
        ('key="modifier" value="1"', "modifier"),
        ('key="volume_type" value="NegativeVolume"', "not cut"),
        ('key="volume_type" value="SupportBlocker"', "support"),
        ('key="volume_type" value="SupportEnforcer"', "support"),
    ],
)
def test_prusa_volumes_that_are_not_material(read, setting, words):
    scene = read("a.3mf", prusa(setting)).scene
    assert surface(triangles(scene)) == PYRAMID
    assert scene.parts[0].mesh.source_face.tolist() == list(range(6, 12))
    assert [(words in note.message, note.lossy) for note in scene.notes] == [(True, False)]


def test_prusa_model_parts_stay_and_a_wrong_range_is_refused(read, refusal):
    scene = read("a.3mf", prusa('key="volume_type" value="ModelPart"')).scene
    assert (len(triangles(scene)), scene.notes) == (12, ())
    assert "do not fit" in refusal("a.3mf", prusa('key="modifier" value="1"', last=12))


@pytest.mark.parametrize("second", [1, 2])
@pytest.mark.parametrize(
    "kind", ["normal_part", "negative_part", "modifier_part", "support_blocker", "support_enforcer"]
)
def test_bambu_components_that_are_not_material(read, kind, second):
    moved = f'<component objectid="{second}" transform="1 0 0 0 1 0 0 0 1 5 0 0"/>'
    objects = PYRAMID_OBJECT + f'<object id="2">{MESH_3MF}</object>' * (second == 2)
    objects += f'<object id="3"><components><component objectid="1"/>{moved}</components></object>'
    parts = f'<part id="1" subtype="normal_part"/><part id="{second}" subtype="{kind}"/>'
    settings = f'<object id="3">{parts}</object>'
    scene = read(
        "a.3mf", project("model_settings", settings, objects, '<item objectid="3"/>')
    ).scene
    wanted = ([0, 5], 0) if kind == "normal_part" else ([0], 1)
    assert ([part.pose[0, 3] for part in scene], len(scene.notes)) == wanted


def test_hierarchy_ids_and_up_axis(read):
    group = '<components><component objectid="1" p:UUID="c"/></components>'
    objects = f'{PYRAMID_OBJECT}<object id="2" name="kit">{group}</object>'
    items = ['"2"', '"1" p:UUID="u" partnumber="A"', *(f'"1" partnumber="{n}"' for n in "BCC")]
    build = "".join(f"<item objectid={each}/>" for each in items)
    scene = read("a.3mf", writers.threemf(objects, build)).scene
    assert (scene.parts[0].path, scene.up) == (("kit", "pyramid"), "z")
    assert [part.metadata.get("id") for part in scene] == ["c", "u", "B", None, None]
    assert scene.select("partnumber=C") == ["pyramid_3", "pyramid_4"]


@pytest.mark.parametrize(
    ("kind", "may_be_open"),
    [("model", False), ("solidsupport", False), ("support", True), ("surface", True)],
)
def test_what_the_rules_are_told(read, kind, may_be_open):
    objects = f'<object id="1" type="{kind}">{MESH_3MF}</object>'
    (part,) = read("a.3mf", writers.threemf(objects)).scene
    assert (part.metadata["edges"], "open" in part.metadata) == ("by-index", may_be_open)


@pytest.mark.parametrize(
    ("content", "built", "words", "lossy"),
    [
        (MESH_3MF, False, "not in the build", False),
        ("<booleanshape/>", True, "'other' has no triangles", True),
        (MESH_3MF.replace("</mesh>", "<beamlattice/></mesh>"), True, "beam lattices", True),
    ],
    ids=["unbuilt", "boolean", "lattice"],
)
def test_what_is_left_out_is_noted(read, content, built, words, lossy):
    objects = f'{PYRAMID_OBJECT}<object id="2" name="other">{content}</object>'
    build = '<item objectid="1"/>' + '<item objectid="2"/>' * built
    scene = read("a.3mf", writers.threemf(objects, build)).scene
    assert [(words in note.message, note.lossy) for note in scene.notes] == [(True, lossy)]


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
