import numpy as np
import pytest

import meshclash as mc
from meshclash.plugins import discovery
from meshclash.validation.config.profiles import PROFILES
from meshclash.validation.inspection import Settings, inspect_scene
from oracles.corpus import MESHES, ROOT, TRUTH
from oracles.faults import ball, box, count, fan, of_triangles, scene, triangles

FIELDS = {
    "self-intersection": "self_intersecting_pairs",
    "degenerate-face": "degenerate_faces",
    "duplicate-face": "duplicate_faces",
    "open-boundary": "boundary_edges",
    "nonmanifold-edge": "nonmanifold_edges",
    "inconsistent-winding": "inconsistent_edges",
}


def findings(model, profile="default", **settings):
    rules = PROFILES[profile].rules(discovery.rules())
    inspection = inspect_scene(model, Settings(rules=rules, **settings))
    assert inspection.crashed == ()
    return inspection.findings


def severities(model, profile="default"):
    return {(finding.rule, finding.severity) for finding in findings(model, profile)}


def test_profiles_name_real_rules_and_options_and_use_every_rule():
    rules = discovery.rules()
    for profile in PROFILES.values():
        for name, settings in profile.changes.items():
            options = {option.name: option for option in rules[name].options}
            for key, value in settings.options.items() if settings else ():
                assert options[key].parse(value) == value
    assert {name for each in PROFILES.values() for name in each.rules(rules)} == set(rules)


def test_the_manual_has_each_rules_severities_and_options():
    page = (ROOT / "docs" / "rules.md").read_text()
    for name, rule in discovery.rules().items():
        chosen = [profile.rules({name: rule}).get(name) for profile in PROFILES.values()]
        levels = [(each.severity or rule.severity) if each else "-" for each in chosen]
        assert f"| `{name}` | {rule.summary.rstrip('.')} | {' | '.join(levels)} |" in page
        for option in rule.options:
            assert f"| `{name}` | `{option.name}` | " in page


@pytest.mark.parametrize("profile", PROFILES)
def test_a_ball_is_clean(profile):
    assert findings(scene(ball=ball(10)), profile) == ()


def test_an_open_underside_fails_a_print_and_is_normal_in_a_game():
    model = scene(hut=of_triangles([each for each in triangles(box(0, 10)) if each[:, 1].any()]))
    assert severities(model) == {("open-boundary", "warning")}
    assert severities(model, "print") == {("open-boundary", "error")}
    assert severities(model, "game") == set()


@pytest.mark.parametrize("rule", discovery.rules())
def test_a_fan_of_100_000_faces(rule):
    disc = fan(100_000)
    mesh = mc.Mesh(disc.vertices, disc.faces, uv=disc.vertices[:, :2])
    expected = dict.fromkeys(["open-boundary", "sliver-face"], 100_000)
    assert count(mesh, rule) == expected.get(rule, 0)


@pytest.mark.parametrize("profile", PROFILES)
def test_10_000_copies_of_one_triangle(profile):
    pile = mc.Mesh(np.eye(3), [[0, 1, 2]] * 10_000, uv=np.eye(3)[:, :2])
    counts = {each.rule: each.count for each in findings(scene(pile=pile), profile)}
    assert counts["duplicate-face"] == 9_999
    assert "self-intersection" not in counts


@pytest.mark.parametrize("path", MESHES)
def test_exact_counts_are_the_corpus_truth(corpus, path):
    if path.endswith(".step"):
        pytest.importorskip("cascadio")
    found = findings(mc.load(corpus / path), weld_tolerance=0)
    counts = {rule: sum(each.count for each in found if each.rule == rule) for rule in FIELDS}
    assert counts == {rule: TRUTH[path][field] for rule, field in FIELDS.items()}


@pytest.mark.parametrize(
    "path", ["featuretype.stl", "angle_block.stl", "idler_riser.stl", "octagonal_pocket.ply"]
)
def test_cracked_cad_gets_one_warning(corpus, path):
    (finding,) = findings(mc.load(corpus / path))
    assert (finding.rule, finding.severity) == ("hairline-crack", "warning")
    assert finding.count == TRUTH[path]["boundary_edges"]


@pytest.mark.parametrize(
    ("path", "passed"),
    [("featuretype.stl", True), ("featuretype.ply", True), ("spider_ascii.stl", False)],
)
def test_the_default_verdict(corpus, path, passed):
    assert mc.check(corpus / path).passed is passed


@pytest.mark.parametrize("path", ["Duck.glb", "fox/Fox.gltf", "kenney/decoration-forest.glb"])
def test_shipped_game_assets_get_at_most_notes(corpus, path):
    assert {severity for _, severity in severities(mc.load(corpus / path), "game")} <= {"note"}


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("path", ["spot.obj", "featuretype.ply", "plate_holes.stl"])
def test_clean_models_get_at_most_notes(corpus, path, profile):
    assert {severity for _, severity in severities(mc.load(corpus / path), profile)} <= {"note"}
