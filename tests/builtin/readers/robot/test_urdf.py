import itertools
import shutil

import mujoco
import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles.corpus import TRUTH
from oracles.formats.robots import Pinocchio, assert_matches_mujoco, random_configurations
from workspace import SAMPLES

UR5 = "example-robot-data/robots/ur_description/urdf/ur5_robot.urdf"
ARM = SAMPLES / "arm.urdf"
BOX = '<box size="1 1 1"/>'
CUBE = trimesh.creation.box().export(file_type="stl")


def link(name, shape=BOX, kind="collision"):
    return f'<link name="{name}"><{kind}><geometry>{shape}</geometry></{kind}></link>'


def joint(name, parent, child, kind="continuous", inside=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{inside}</joint>'


def robot(*elements):
    return f'<robot name="r">{"".join(elements)}</robot>'


def meshed(uri):
    return robot(link("a", f'<mesh filename="{uri}"/>'), link("b"), joint("j", "a", "b"))


def random_robot(seed):
    """A branching robot with every kind of joint and shape, several shapes to a link."""
    random = np.random.default_rng(seed)

    def some(count, low=-1):
        return " ".join(map(str, random.uniform(low, 1, count)))

    def origin():
        return f'<origin xyz="{some(3)}" rpy="{some(3, -3)}"/>'

    def collision():
        shape = random.choice(
            [
                f'<box size="{some(3, 0.1)}"/>',
                f'<sphere radius="{some(1, 0.1)}"/>',
                f'<cylinder radius="{some(1, 0.1)}" length="{some(1, 0.1)}"/>',
                f'<mesh filename="cube.stl" scale="{some(3, 0.1)}"/>',
            ]
        )
        return f"<collision>{origin()}<geometry>{shape}</geometry></collision>"

    elements = [f'<link name="l{n}">{collision()}{collision()}</link>' for n in range(9)]
    for n, kind in zip(
        range(1, 9), itertools.cycle(["revolute", "prismatic", "continuous", "fixed"])
    ):
        limit = f'<limit lower="-{some(1, 0)}" upper="{some(1, 0)}" effort="1" velocity="1"/>'
        inside = origin() + f'<axis xyz="{some(3)}"/>' * (n > 1) + limit * (kind != "continuous")
        elements.append(joint(f"j{n}", f"l{random.integers(n)}", f"l{n}", kind, inside))
    return robot(*random.permutation(elements))


def mujoco_model(path):
    spec = mujoco.MjSpec.from_file(str(path))
    spec.compiler.fusestatic = False
    return spec.compile()


@pytest.mark.parametrize("peer", ["mujoco", "pinocchio"])
@pytest.mark.parametrize("seed", range(3))
def test_random_robots_match_a_peer(workspace, seed, peer):
    workspace.write("cube.stl", CUBE)
    path = workspace.write("r.urdf", random_robot(seed)).absolute()
    if peer == "mujoco":
        assert_matches_mujoco(mc.load(path), mujoco_model(path))
    else:
        Pinocchio(path).assert_matches(mc.load(path))


def test_the_corpus_robot_matches_mujoco(corpus, tmp_path):
    text = (corpus / UR5).read_text().replace("package://", f"{corpus}/")
    keep_paths = '<mujoco><compiler strippath="false"/></mujoco></robot>'
    (tmp_path / "ur5.urdf").write_text(text.replace("</robot>", keep_paths))
    scene = mc.load(corpus / UR5)
    assert not scene.notes
    assert_matches_mujoco(scene, mujoco_model(tmp_path / "ur5.urdf"), 10)


def test_the_corpus_robot_matches_pinocchio_and_coal(corpus):
    scene, peer = mc.load(corpus / UR5), Pinocchio(corpus / UR5, [corpus])
    peer.assert_matches(scene, 10)
    configurations = random_configurations(scene, 300)
    theirs = peer.verdicts(scene, configurations)
    ours = scene.collides(configurations, each_pair=True)
    assert theirs.sum() > 50
    assert not (theirs & ~ours).any()
    for row, column in np.argwhere(ours & ~theirs):  # coal misses a link that is inside another
        a, b = (scene.posed(configurations[row])[name] for name in scene.checked_pairs()[column])
        solids = [trimesh.Trimesh(p.mesh.vertices, p.mesh.faces) for p in (a, b)]
        first, second = (solid.apply_transform(p.pose) for solid, p in zip(solids, (a, b)))
        assert first.contains(second.vertices).any() or second.contains(first.vertices).any()


def test_the_corpus_robot_matches_the_truth(corpus):
    for pose in TRUTH[UR5]["poses"]:
        scene = mc.load(corpus / UR5, geometry=pose["geometry"]).posed(pose["joints"])
        links = [part for part in scene if part.name != "ee_link"]  # the truth has no boxes
        assert sum(len(part.mesh.faces) for part in links) == pose["world_triangles"]
        for part in links:
            assert np.allclose(part.pose[:3], pose["link_matrices"][part.name], 0, 1e-12)
        unsure = [pair for pair in pose["meeting_pairs"] if not pair["robust"]]
        unsure = {frozenset((p["a"], p["b"])) for p in unsure + pose["near_miss_pairs"]}
        meeting = {frozenset((pair["a"], pair["b"])) for pair in pose["meeting_pairs"]}
        pairs = list(itertools.combinations([part.name for part in links], 2))
        hits = scene.collides(pose["joints"], pairs, each_pair=True)
        assert {frozenset(p) for p, hit in zip(pairs, hits) if hit} - unsure == meeting - unsure


def test_verdicts_match_a_test_of_all_pairs_of_triangles():
    scene = mc.load(ARM, SAMPLES / "cell.3mf", chord_error="20mm")
    pairs = [("hand", "post"), ("forearm", "table"), ("forearm", "post"), ("hand", "crate")]
    configurations = random_configurations(scene, 60)
    expected = []
    for posed in map(scene.posed, configurations):
        for pair in pairs:
            parts = [posed[name] for name in pair]
            a, b = (trimesh.transform_points(p.mesh.vertices, p.pose)[p.mesh.faces] for p in parts)
            every = a.repeat(len(b), axis=0), np.tile(b, (len(a), 1, 1))
            expected.append(bool(mc.triangles_intersect(*every).any()))
    assert sum(expected) > 3
    assert scene.collides(configurations, pairs, each_pair=True).ravel().tolist() == expected


def test_a_mimic_follows_with_its_offset(read):
    limit = '<limit lower="-9" upper="9"/>'
    mimic = '<mimic joint="lead" multiplier="-2" offset="0.5"/>'
    joints = [
        joint("follow", "a", "c", "prismatic", limit + mimic),
        joint("lead", "a", "b", "prismatic", limit),
    ]
    scene = read("r.urdf", robot(*map(link, "abc"), *joints)).scene
    assert list(scene.joints) == ["lead"]
    assert [each["c"].pose[0, 3] for each in (scene, scene.posed([1]))] == [0.5, -1.5]


def test_a_capsule_a_quaternion_and_a_mirror(read, tmp_path):
    (tmp_path / "cube.stl").write_bytes(CUBE)
    links = [
        link("a", '<mesh filename="cube.stl" scale="-1 2 3"/>'),
        link("b", '<capsule radius="1" length="4"/>'),
    ]
    turned = joint("j", "a", "b", "fixed", '<origin quat_xyzw="1 0 0 1"/>')
    scene = read("r.urdf", robot(*links, turned)).scene
    assert trimesh.Trimesh(scene["a"].mesh.vertices, scene["a"].mesh.faces).volume == pytest.approx(
        6
    )
    assert np.allclose(scene["b"].mesh.bounds, [[-1, -1, -3], [1, 1, 3]])
    assert np.allclose(scene["b"].pose[:3, 2], [0, -1, 0])


def test_the_other_kind_of_shapes(read):
    text = robot(link("a"), link("b", kind="visual"), joint("j", "a", "b"))
    model = read("r.urdf", text)
    assert [part.name for part in model.scene] == ["a"]
    assert "without collision shapes were left out: 'b'" in model.notes[0]
    model = read("r.urdf", robot(link("a", kind="visual")))
    assert len(model.scene) == 1
    assert model.notes == ("it has no collision shapes, so its visual shapes were read",)


def test_only_links_that_share_a_joint_are_exempt(read):
    frame = '<link name="frame"/>'
    joints = joint("1", "a", "frame"), joint("2", "frame", "b", "fixed"), joint("3", "b", "c")
    scene = read("r.urdf", robot(frame, *map(link, "abc"), *joints)).scene
    assert scene.checked_pairs() == [("a", "c")]


def test_joints_are_converted_with_the_cell():
    metres, millimetres = (mc.load(ARM, SAMPLES / "cell.3mf", units=unit) for unit in ("m", "mm"))
    assert millimetres.joints["grip"].upper == pytest.approx(40)
    assert millimetres.joints["elbow"].upper == 2
    small = metres.posed({"elbow": 1, "grip": 0.03})
    large = millimetres.posed({"elbow": 1, "grip": 30})
    for part in small:
        assert np.allclose(1000 * part.pose[:3], large[part.name].pose[:3])


def test_two_copies_of_a_robot_move_apart():
    scene = mc.load(ARM, ARM)
    assert len(scene.joints) == 10
    assert ("base", "turret_1") in scene.checked_pairs()
    posed = scene.posed({"waist_1": 1})
    assert (posed["hand"].pose == scene["hand"].pose).all()
    assert (posed["hand_1"].pose != scene["hand_1"].pose).any()


def test_a_scene_file_keeps_the_geometry_and_the_joints(workspace):
    shapes = f"<visual><geometry>{BOX}</geometry></visual></link>"
    links = (link(name, '<sphere radius="1"/>').replace("</link>", shapes) for name in "ab")
    workspace.write("r.urdf", robot(*links, joint("j", "a", "b")))
    saved = mc.load("r.urdf", geometry="visual").posed([1])
    mc.save(saved, "s.meshclash.json")
    opened = mc.load("s.meshclash.json")
    assert len(opened["b"].mesh.faces) == 12
    assert dict(opened.joints) == dict(saved.joints)
    assert np.allclose(opened.posed([0])["b"].pose, np.eye(4))


@pytest.mark.parametrize(
    ("path", "uri", "marker"),
    [
        ("pkg/urdf/r.urdf", "package://pkg/meshes/cube.stl", None),
        ("pkg/urdf/r.urdf", "../meshes/cube.stl", None),
        ("pkg/urdf/r.urdf", "package://renamed/meshes/cube.stl", None),
        ("pkg/a/b/r.urdf", "package://pkg/meshes/cube.stl", "pkg/package.xml"),
        ("pkg/r.urdf", "package://meshes/cube.stl", None),
        ("r.urdf", "package://pkg/meshes/cube.stl", None),
    ],
)
def test_a_mesh_is_found_in_the_package(workspace, path, uri, marker):
    workspace.write("pkg/meshes/cube.stl", CUBE)
    workspace.write(marker or "other", "<package/>")
    assert "a" in mc.load(workspace.write(path, meshed(uri)))


def test_another_package_needs_a_root(workspace):
    workspace.write("src/other/cube.stl", CUBE)
    path = workspace.write("src/pkg/urdf/r.urdf", meshed("package://other/cube.stl"))
    (note,) = mc.load(path).notes
    assert note.lossy
    assert "--root" in note.message
    assert not mc.load(path, root="src").notes


@pytest.mark.parametrize("uri", ["pkg/cube.stl", "package://pkg/cube.stl"])
def test_check_follows_a_mesh_that_is_missing_comes_and_changes(workspace, uri):
    workspace.write("r.urdf", meshed(uri))
    assert workspace.check("r.urdf").status != 0
    assert workspace.run("collide", "r.urdf").status == 2
    workspace.write("pkg/cube.stl", CUBE)
    assert workspace.check("r.urdf").found("r.urdf") == {}
    holed = trimesh.creation.box()
    holed.faces = holed.faces[1:]
    workspace.write("pkg/cube.stl", holed.export(file_type="stl"))
    assert "open-boundary" in workspace.check("r.urdf").found("r.urdf")


def test_an_srdf_beside_the_robot_or_named_with_it(workspace):
    for name in ("arm.urdf", "upper_arm.stl"):
        shutil.copy(SAMPLES / name, name)
    every = set(mc.load("arm.urdf").checked_pairs())
    pairs = (
        '<disable_collisions link1="hand" link2="base"/><disable_collisions link1="x" link2="y"/>'
    )
    workspace.write("other.srdf", robot(pairs))
    for files in itertools.permutations(["arm.urdf", "other.srdf"]):
        scene = mc.load(*files)
        assert every - set(scene.checked_pairs()) == {("base", "hand")}
        assert [note.message[-8:] for note in scene.notes] == ["1 in all"]
    but = '<disable_default_collisions link="base"/><enable_collisions link1="base" link2="hand"/>'
    workspace.write("arm.srdf", robot(but))
    assert [p for p in mc.load("arm.urdf").checked_pairs() if "base" in p] == [("base", "hand")]
    workspace.write("arm.srdf", robot(pairs)[:-3])
    with pytest.raises(mc.LoadError, match=r"its SRDF 'arm\.srdf' is unreadable"):
        mc.load("arm.urdf")


def test_what_ros_accepts_though_it_is_not_xml(read):
    text = robot("<!-- ---- -->", link("a"), '<gazebo><sensor:camera drake:x="1"/></gazebo>')
    assert len(read("r.urdf", text).scene) == 1


TWO = link("a") + link("b")
REFUSED = {
    "cut short": robot(TWO, joint("j", "a", "b"))[:-8],
    "malformed": robot(link("a"), "<!-- cut")[:-8],
    "NaN": robot(TWO, joint("j", "a", "b", inside='<origin xyz="0 nan 0"/>')),
    "2 numbers": robot(link("a", '<box size="1 1"/>')),
    "negative radius": robot(link("a", '<sphere radius="-1"/>')),
    "form a loop: 'j', 'k'": robot(TWO, joint("j", "b", "a"), joint("k", "a", "b")),
    "closes a loop": robot(TWO, joint("j", "a", "b"), joint("k", "a", "b")),
    "several root links": robot(TWO),
    "unknown link 'c'": robot(TWO, joint("j", "a", "c")),
    "unknown type 'screw'": robot(TWO, joint("j", "a", "b", "screw")),
    "axis is zero": robot(TWO, joint("j", "a", "b", inside='<axis xyz="0 0 0"/>')),
    "no joint named 'k'": robot(TWO, joint("j", "a", "b", inside='<mimic joint="k"/>')),
    "name of the link on line 1": robot(link("a"), link("a")),
    "`xacro r.urdf -o r_expanded.urdf`": robot('<xacro:include filename="x"/>'),
    "it is a xacro file": robot(link("a", '<sphere radius="${r}"/>')),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_input_is_named(refusal, cause):
    assert cause in refusal("r.urdf", REFUSED[cause])


def test_a_xacro_file_is_told_how_to_become_urdf(refusal):
    assert "`xacro r.urdf.xacro -o r.urdf`" in refusal("r.urdf.xacro", robot(link("a")))
