import mujoco
import numpy as np
import pytest
import trimesh

import meshclash as mc
from oracles.formats.robots import assert_matches_mujoco

WEDGE = trimesh.convex.convex_hull([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3), (1, 1, 1)])
BALL = '<geom size="1"/>'
ORIENTATIONS = {"quat": 4, "axisangle": 4, "euler": 3, "xyaxes": 6, "zaxis": 3}


def model(bodies, sections=""):
    return f"<mujoco>{sections}<worldbody>{bodies}</worldbody></mujoco>"


def body(name, inside="", kind="hinge"):
    return f'<body name="{name}"><joint name="{name}" type="{kind}"/>{BALL}{inside}</body>'


def compare(path, **options):
    scene = mc.load(path, **options)
    assert not any(note.lossy for note in scene.notes)
    theirs = mujoco.MjModel.from_xml_path(str(path))
    assert_matches_mujoco(scene, theirs, is_read=(lambda g: g.group[0] < 3) if options else None)
    return scene, theirs


class RandomModel:
    """Writes a model that mixes classes, frames, orientations, shapes and joints."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def some(self, count, low=-1, high=1):
        return " ".join(map(str, self.random.uniform(low, high, count)))

    def maybe(self, text):
        return text if self.random.random() < 0.5 else ""

    def pose(self):
        key = self.random.choice(list(ORIENTATIONS))
        orientation = f' {key}="{self.some(ORIENTATIONS[key], -90, 90)}"'
        return self.maybe(f' pos="{self.some(3)}"') + self.maybe(orientation)

    def of_class(self, key="class"):
        return self.maybe(f' {key}="{self.random.choice(["outer", "inner", "main"])}"')

    def joint_attributes(self):
        return (
            self.maybe(f' type="{self.random.choice(["hinge", "slide"])}"')
            + self.maybe(f' pos="{self.some(3)}" axis="{self.some(3)}"')
            + self.maybe(f' range="{self.some(1, -2, 0)} {self.some(1, 0, 2)}"')
            + self.maybe(f' ref="{self.some(1)}"')
            + self.maybe(self.maybe(' limited="false"'))
        )

    def defaults(self):
        size = self.some(self.random.integers(1, 4), 0.1)
        return f'<geom size="{size}"{self.pose()}/><joint{self.joint_attributes()}/>'

    def geom(self):
        kind = self.random.choice(["sphere", "capsule", "cylinder", "ellipsoid", "box", "mesh"])
        if kind == "mesh":
            own = f' mesh="{self.random.choice(["wedge", "hull"])}"{self.pose()}'
        else:
            own = self.maybe(f' size="{self.some(self.random.integers(1, 4), 0.1)}"')
            between = self.maybe(f' pos="0 0 0" fromto="{self.some(6)}"') * (kind != "sphere")
            own += between or self.pose()
        masks = self.maybe(self.maybe(' contype="0" conaffinity="0"')) + self.maybe(' group="3"')
        return f'<geom type="{kind}"{own}{masks}{self.of_class()}/>'

    def framed(self, inside):
        opening = f"<frame{self.pose()}{self.of_class('childclass')}>"
        return self.maybe(f"{opening}{inside}</frame>") or inside

    def body(self, depth):
        joints = range(self.random.integers(3))
        inside = [f"<joint{self.joint_attributes()}{self.of_class()}/>" for _ in joints]
        inside += [
            self.geom(),
            self.geom(),
            *(self.body(depth - 1) for _ in range(2 * bool(depth))),
        ]
        opening = f"<body{self.pose()}{self.of_class('childclass')}>"
        return f"{opening}{''.join(map(self.framed, inside))}</body>"

    def text(self):
        angle = self.maybe(' angle="radian"')
        sequence = self.random.choice(["xyz", "ZYX", "zxz", "xYz"])
        reference = f'refpos="{self.some(3)}" refquat="{self.some(4)}"'
        return model(
            self.geom() + self.body(2),
            f"""<compiler meshdir="assets" eulerseq="{sequence}"{angle}/>
            <default>
              <default class="outer">{self.defaults()}
                <default class="inner">{self.defaults()}</default>
              </default>
              <geom size="0.1 0.2 0.3"/><mesh scale="{self.some(3, 0.2)}"/>
            </default>
            <asset>
              <mesh file="wedge.stl" {reference}/>
              <mesh name="hull" vertex="{self.some(24)}" scale="1 -2 1"/>
            </asset>""",
        )


@pytest.mark.parametrize("seed", range(20))
def test_random_models_match_mujoco(workspace, seed):
    workspace.write("assets/wedge.stl", WEDGE.export(file_type="stl"))
    path = workspace.write("m.xml", RandomModel(seed).text()).absolute()
    scene, theirs = compare(path, **({"geometry": "visual"} if seed % 4 == 0 else {}))
    assert list(scene.joints) == [f"joint_{number}" for number in range(theirs.njnt)]


def test_includes_nest_and_find_their_own_files(workspace):
    workspace.write("arm/wedge.stl", WEDGE.export(file_type="stl"))
    workspace.write("arm/tip.xml", f"<mujocoinclude>{body('tip')}</mujocoinclude>")
    inside = '<geom type="mesh" mesh="wedge"/><include file="tip.xml"/>'
    workspace.write(
        "arm/arm.xml", model(body("a", inside), '<asset><mesh file="wedge.stl"/></asset>')
    )
    floor = '<geom type="plane" size="0 3 1"/>'
    scene, _ = compare(
        workspace.write("m.xml", model(floor, '<include file="arm/arm.xml"/>')).absolute()
    )
    assert [part.name for part in scene] == ["world", "a", "tip"]
    workspace.write("arm/tip.xml", '<mujocoinclude>\n<geom size="nan"/></mujocoinclude>')
    with pytest.raises(mc.LoadError, match=r"line 2 of arm/tip\.xml: <geom> has a NaN"):
        mc.load("m.xml")


def test_the_checked_pairs_are_those_that_mujoco_finds_in_contact(workspace):
    bodies = BALL + body("a", body("b", body("c", body("d"))))
    exclude = '<contact><exclude body1="d" body2="a"/></contact>'
    scene, theirs = compare(workspace.write("m.xml", model(bodies, exclude)))
    mujoco.mj_forward(theirs, data := mujoco.MjData(theirs))
    rows = np.sort(theirs.geom_bodyid[data.contact.geom]).tolist()
    assert set(scene.checked_pairs()) == {tuple(theirs.body(n).name for n in row) for row in rows}


def test_a_linear_equality_is_a_mimic(workspace):
    bodies = (body("a") + body("b", kind="slide") + body("c")).replace("<joint", '<joint ref="7"')
    equalities = """<equality>
      <joint joint1="b" joint2="a" polycoef="0.25 -2"/>
      <joint joint1="a" joint2="b"/>
      <joint joint1="c" joint2="a" polycoef="0 1 1 0 0"/>
    </equality>"""
    scene, theirs = compare(workspace.write("m.xml", model(bodies, equalities)))
    assert list(scene.joints) == ["a", "c"]
    assert "2 equality constraints" in scene.notes[0].message
    data = mujoco.MjData(theirs)
    data.qpos = [joint.value for joint in scene.posed([0.4, 0]).all_joints.values()]
    mujoco.mj_forward(theirs, data)
    assert data.efc_pos[0] == pytest.approx(0, abs=1e-12)


def test_free_and_ball_joints_are_held_with_a_note(workspace):
    bodies = body("a", body("b", body("c"), "ball"), "free")
    scene, _ = compare(workspace.write("m.xml", model(bodies)))
    assert list(scene.joints) == ["c"]
    assert scene.notes[0].message.endswith("held fixed as drawn: 'a', 'b'")


def test_a_geom_in_a_contact_pair_collides(read):
    quiet = '<body name="a"><geom name="g" size="1" contype="0" conaffinity="0"/></body>'
    bodies = '<geom name="h" size="1"/>' + quiet
    assert "a" not in read("m.xml", model(bodies)).scene
    assert (
        "a" in read("m.xml", model(bodies, '<contact><pair geom1="g" geom2="h"/></contact>')).scene
    )


@pytest.mark.parametrize(
    "lost",
    [
        '<geom type="mesh" mesh="absent"/>',
        '<geom type="hfield" hfield="hills"/>',
        f'<replicate count="2">{BALL}</replicate>',
        '<attach model="hand" body="palm" prefix="left_"/>',
    ],
)
def test_what_is_not_read_is_lost(read, lost):
    scene = read("m.xml", model(BALL + lost, '<asset><mesh file="absent.stl"/></asset>')).scene
    assert [note.lossy for note in scene.notes] == [True]


def test_check_takes_only_the_xml_files_that_are_models(workspace):
    opening = '\ufeff<?xml version="1.0"?>\n<!-- <b> -- -->\n'
    workspace.write("floor.xml", opening + model('<geom type="plane" size="1 1 1"/>'))
    workspace.write("piece.xml", "<mujoco><default/></mujoco>")
    workspace.write("cut.xml", model(BALL)[:-4])
    workspace.write("package.xml", "<!-- <mujoco> --><package><mujoco/></package>")
    workspace.write("output.xml", "<robot><suite/></robot>")
    outcome = workspace.check(".")
    statuses = {path[2:]: file["status"] for path, file in outcome.files.items()}
    assert statuses == {"cut.xml": "unreadable", "floor.xml": "passed", "piece.xml": "passed"}
    assert outcome.found("./floor.xml") == {"reader-note": "note"}


REFUSED = {
    "it is no robot": "<svg/>",
    "cut short": model(BALL)[:-9],
    "NaN": model('<geom size="1" pos="0 0 nan"/>'),
    "needs 3": model('<geom type="box" size="1 1"/>'),
    "not above 0": model('<geom size="0"/>'),
    "unknown type 'cone'": model('<geom type="cone" size="1"/>'),
    "unknown class 'x'": model('<geom class="x" size="1"/>'),
    "unknown mesh 'x'": model('<geom type="mesh" mesh="x"/>'),
    "no direction in its quat": model('<geom size="1" quat="0 0 0 0"/>'),
    "more than one orientation": model('<geom size="1" euler="0 0 0" zaxis="0 0 1"/>'),
    "name of another body": model(body("a", body("a"))),
    "from less to more": model(body("a", '<joint range="1 -1"/>')),
    "cannot move": model(BALL + "<joint/>"),
    "reads 'm.xml' a second time": model(BALL, '<include file="m.xml"/>'),
    "'x.xml', but there is no such file": model(BALL, '<include file="x.xml"/>'),
    "outside its own folder": model(BALL, '<include file="../x.xml"/>'),
    "global coordinates": model(BALL, '<compiler coordinate="global"/>'),
    "no hinge or slide": model(BALL, '<equality><joint joint1="x"/></equality>'),
    "enclose no volume": model(
        '<geom type="mesh" mesh="x"/>', '<asset><mesh name="x" vertex="0 0 0 1 0 0"/></asset>'
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_input_is_named(refusal, cause):
    assert cause in refusal("m.xml", REFUSED[cause])
