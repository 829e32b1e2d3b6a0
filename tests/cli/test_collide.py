import pytest
import trimesh

import meshclash as mc
from oracles.assemblies import CASES, CUBE, SIDES, box, moved, ring, shaft, translation
from workspace import SAMPLES

GEARBOX = SAMPLES / "gearbox.glb"


def collide(workspace, *arguments):
    return workspace.run("collide", *arguments)


def found(workspace, *arguments):
    clashes = collide(workspace, *arguments, "--format", "json").json["clashes"]
    return {frozenset((c["a"], c["b"])): c["kind"] for c in clashes if c["kind"] != "touching"}


def words(outcome):
    return " ".join(outcome.out.split())


def test_the_sample_shows_what_was_planted(workspace):
    assert found(workspace, GEARBOX) == {
        frozenset(("washer_2", "washer_2_copy")): "duplicate",
        frozenset(("bracket", "dowel")): "enclosed",
        frozenset(("sun_gear", "planet_3")): "overlapping",
        frozenset(("ring_gear", "planet_3")): "overlapping",
    }
    near = collide(workspace, GEARBOX, "--clearance", "0.35mm", "--parts", "sensor")
    assert "near 0.3 mm ring_gear and sensor" in words(near)


def test_json_has_every_pair_and_the_exit_says_whether_all_only_touch(workspace):
    a, b, *_ = CASES["flush walls"]
    workspace.model("walls.obj", left=a, right=b, roof=box((0, 0, 3), (1, 0.2, 4)))
    outcome = collide(workspace, "walls.obj", "-f", "json")
    worst, resting = outcome.json["clashes"]
    assert (outcome.status, outcome.json["version"]) == (1, 1)
    assert outcome.json["parts"] == ["left", "right", "roof"]
    assert set(worst) == {
        *("a", "b", "kind", "depth", "gap", "tolerance", "point", "paths", "caveat"),
        *("id", "status", "reason", "faceted", "volume", "places", "related"),
    }
    assert (worst["depth"], worst["point"][0]) == pytest.approx((0.05, 3.975))
    assert (resting["a"], resting["b"], resting["kind"]) == ("left", "roof", "touching")
    lenient = collide(workspace, "walls.obj", "--tolerance", "0.06")
    assert lenient.status == 0
    assert "No clashes. 2 pairs touching." in lenient.out
    assert "left and roof" not in lenient.out
    assert "left and roof" in collide(workspace, "walls.obj", "--touching").out


def test_repeats_are_grouped_but_one_that_is_much_worse_stands_alone(workspace):
    pins = [
        mc.Part(f"pin{i}", CUBE, translation(2 * i, 0, -0.4 if i == 3 else -0.01)) for i in range(6)
    ]
    mc.export_glb(mc.Scene([mc.Part("plate", box((-1, -1, -1), (13, 2, 0))), *pins]), "pins.glb")
    outcome = collide(workspace, "pins.glb")
    assert "overlapping 400 mm plate and pin3" in words(outcome)
    assert "overlapping 10 mm x5 plate and pin" in words(outcome)
    assert collide(workspace, "pins.glb", "--verbose").out.count("plate and pin") == 6
    page = collide(workspace, "pins.glb", "--format", "html").out
    assert page.count('data-label="new"') == 2
    assert "4 more pairs like it" in page
    assert all(f"pin{i}" in page for i in range(6))


def test_overlaps_that_facets_may_explain_come_after_the_others(workspace):
    pin = moved(shaft(1, 6), turn=(0, 0, 3.14 / SIDES))
    workspace.model("fit.obj", pin=pin, bore=ring(1, 2, 1), cap=box((-1, -1, 2.999), (1, 1, 4)))
    outcome = collide(workspace, "fit.obj")
    places = [outcome.out.index(text) for text in ("pin and cap", "facets of", "pin and bore")]
    assert places == sorted(places)
    assert "2 overlapping; 1 may be only facets" in outcome.out
    page = collide(workspace, "fit.obj", "--format", "html").out
    assert page.index(">overlapping<") < page.index(">facets<")


def test_sets_ignored_pairs_and_hulls(workspace):
    chosen = found(
        workspace, GEARBOX, "--parts", "planet*", "--against", "ring*", "--against", "dowel"
    )
    assert list(chosen) == [frozenset(("ring_gear", "planet_3"))]
    left = found(workspace, GEARBOX, "--ignore", "planet*,*_gear", "--ignore", "dowel,bracket")
    assert list(left.values()) == ["duplicate"]
    workspace.model("fit.obj", **dict(zip(("a,b", "c"), CASES["a loose fit"])))
    assert found(workspace, "fit.obj") == {}
    assert list(found(workspace, "fit.obj", "--hull").values()) == ["overlapping"]
    assert found(workspace, "fit.obj", "--hull", "--ignore", "a,b,c") == {}


def test_files_in_different_units_are_brought_to_one(workspace):
    mc.export_glb(mc.Scene([mc.Part("metres", box((0, 0, 0), (0.1, 0.1, 0.1)))]), "a.glb")
    trimesh.creation.box(bounds=[(98, 0, 0), (200, 100, 100)]).export("b.3mf")
    assert "overlapping 2 mm" in words(collide(workspace, "a.glb", "b.3mf"))
    assert collide(workspace, "b.3mf", "a.glb", "-t", "0.1in").status == 0


def test_the_export_holds_the_clashing_parts_and_their_curves(workspace):
    assert collide(workspace, GEARBOX, "--export", "out.glb", "--parts", "planet*").status == 1
    assert {part.name for part in mc.load("out.glb")} == {"sun_gear", "ring_gear", "planet_3"}
    assert any(
        isinstance(g, trimesh.path.Path3D) for g in trimesh.load("out.glb").geometry.values()
    )


def test_an_unreadable_file_is_named_and_the_others_are_still_tested(workspace):
    workspace.model("a.obj", tin=CUBE, lid=moved(CUBE, (0, 0, 1)))
    outcome = collide(workspace, "missing.stl", "a.obj", "-f", "json")
    assert (outcome.status, outcome.json["passed"]) == (2, False)
    assert (outcome.json["unreadable"], len(outcome.json["clashes"])) == (["missing.stl"], 1)
    assert "missing.stl" in outcome.err
    page = collide(workspace, "missing.stl", "a.obj", "-f", "html").out
    assert "missing.stl cannot be read, and was left out" in page
    assert collide(workspace, "missing.stl")[:2] == (2, "")


def test_a_pair_that_cannot_be_judged_does_not_pass_in_any_report(workspace):
    # Near 5,000,000, float32 numbers are 0.5 apart, which is half the size of these cubes.
    for name, x in (("a", 5e6), ("b", 5e6 + 1)):
        trimesh.creation.box(bounds=[(x, 0, 0), (x + 1, 1, 1)]).export(f"{name}.stl")
    mc.save(mc.load("a.stl", "b.stl"), "both.meshclash.json")
    (clash,) = collide(workspace, "a.stl", "b.stl", "-f", "json").json["clashes"]
    assert (clash["kind"], "coarse" in clash["caveat"]) == ("touching", True)
    for command in (["collide"], ["check", "--select", "part-clash"]):
        for format in ("text", "json", "html"):
            outcome = workspace.run(*command, "both.meshclash.json", "-f", format)
            assert (outcome.status, "coarse" in outcome.out) == (1, True)


def test_a_name_in_json_is_no_command_to_a_ci_runner(workspace):
    mc.export_glb(mc.Scene([mc.Part("##[error]", CUBE), mc.Part("copy", CUBE)]), "a.glb")
    outcome = collide(workspace, "a.glb", "-f", "json")
    assert "##[" not in outcome.out
    assert outcome.json["clashes"][0]["a"] == "##[error]"


def test_the_ending_of_the_output_chooses_the_report(workspace, tmp_path):
    workspace.model("a.obj", **{"<b>": CUBE, "lid": moved(CUBE, 0.5)})
    for name, mark in {"r.html": "&lt;b&gt;", "r.json": '"a": "<b>"', "r": "<b> and lid"}.items():
        assert collide(workspace, "a.obj", "-o", name)[:2] == (1, "")
        assert mark in (tmp_path / "work" / name).read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tolerance", "-1"], "--tolerance must be 0 or more"),
        (["--clearance", "2furlongs"], "--clearance: unknown unit 'furlongs'"),
        (["--tolerance", "1mm"], "does not say what its own unit is"),
        (["--parts", "lids"], "no part named 'lids'; did you mean 'lid'?"),
        (["--against", "x*"], "no part matches 'x*'"),
        (["--ignore", "lid"], "--ignore takes two names"),
        (["--export", "out.obj"], "must end in .glb"),
        (["--export", "out.glb", "-o", "nowhere/r.txt"], "no folder nowhere"),
        (["-o", "a.obj"], "one of the inputs"),
        (["--format", "junit"], "use text, json, html"),
    ],
)
def test_a_mistake_is_named(workspace, arguments, message):
    workspace.model("a.obj", tin=CUBE, lid=moved(CUBE, 0.5))
    outcome = collide(workspace, "a.obj", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
