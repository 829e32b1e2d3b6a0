import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from meshclash import Mesh, NotFoundError
from meshclash.plugins import Option, Skipped
from meshclash.plugins.results import Skip
from meshclash.plugins.settings import RuleSettings, Settings
from meshclash.validation.inspection import inspect_scene
from oracles.faults import box, fan, inspect, nudged, pose, scene, square

LEVEL = Option("level", 1, "A number.")
CUBE = box()
THREE = scene(a=CUBE, b=(CUBE, pose(5)), c=square())


def run(check, scope="mesh", model=THREE, **settings):
    rule = SimpleNamespace(name="mine", severity="warning", scope=scope, remedy="", check=check)
    settings = Settings(rules={"mine": RuleSettings()}, **settings)
    return inspect_scene(model, settings, rules={"mine": rule})


def list_parts(context):
    yield context.finding("".join(part.name for part in context.parts), count=context.option(LEVEL))


@pytest.mark.parametrize(
    ("scope", "calls"), [("mesh", ["ab", "c"]), ("part", ["a", "b", "c"]), ("scene", ["abc"])]
)
def test_the_scope_decides_what_each_call_is_about(scope, calls):
    assert [finding.message for finding in run(list_parts, scope).findings] == calls


def test_a_shared_mesh_is_reported_once():
    first, _ = run(list_parts).findings
    assert (first.part, first.instances) == ("a", ("b",))


def test_parts_have_their_own_settings_and_the_worst_comes_first():
    rules = {"a": {"mine": RuleSettings()}, "b": {"mine": RuleSettings("error", {"level": 7})}}
    found = run(list_parts, part_rules=lambda name: rules.get(name, {})).findings
    assert [(f.part, f.severity, f.count) for f in found] == [
        ("b", "error", 7),
        ("a", "warning", 1),
    ]


def test_a_crash_names_rule_and_part_and_the_other_parts_go_on():
    def check(context):
        yield context.finding(str(1 / (len(context.parts) - 2)))

    inspection = run(check)
    (crash,) = inspection.crashed
    assert str(crash).startswith("rule 'mine' crashed on part 'a': ZeroDivisionError")
    assert [finding.part for finding in inspection.findings] == ["c"]


def test_a_mask_is_not_taken_for_faces():
    inspection = run(lambda context: [context.finding("some", faces=[False, False, True])])
    assert not inspection.findings
    assert "faces must be indices, not a mask" in str(inspection.crashed[0])


def test_yielding_something_else_is_a_crash():
    assert "must yield" in run(lambda context: ["oops"]).crashed[0].error


def test_skips_are_gathered_by_reason():
    def check(context):
        raise Skipped("no UVs")

    assert run(check).skipped == (Skip("mine", "no UVs", ("a", "b", "c")),)


def test_an_unknown_rule_is_refused():
    with pytest.raises(NotFoundError, match="'nope'"):
        inspect(THREE, "nope")


def test_findings_are_in_world_space_and_name_the_files_faces():
    mesh = square(source_face=[41, 41])
    (finding,) = inspect(scene(lid=(mesh, pose([0, 0, 3], 2))), "open-boundary").findings
    assert finding.message == "4 edges are open, around 1 opening 2.83 across (face 41)"
    assert (finding.faces, finding.point) == ((0, 1), (1, 0, 3))
    assert finding.edges[0] == ((0, 0, 3), (2, 0, 3))


def test_a_finding_survives_pickling():
    (finding,) = inspect(square(), "open-boundary").findings
    assert pickle.loads(pickle.dumps(finding)) == finding


@pytest.mark.parametrize(("limit", "cut"), [(0, True), (49, True), (50, False)])
def test_lists_are_cut_short_and_counts_are_not(limit, cut):
    (finding,) = inspect(fan(50), "open-boundary", max_listed=limit).findings
    assert (finding.count, finding.complete, finding.cut_short) == (50, True, cut)
    assert len(finding.edges) == len(finding.faces) == limit
    assert finding.point is not None


def test_a_point_is_never_nan():
    mesh = Mesh(np.full((3, 3), np.nan), [[0, 1, 2]])
    (finding,) = inspect(mesh, "non-finite-vertex").findings
    assert (finding.faces, finding.point) == ((0,), None)


@pytest.mark.parametrize(("scale", "rule"), [(1, "hairline-crack"), (100, "open-boundary")])
def test_the_weld_tolerance_is_in_world_units(scale, rule):
    model = scene(part=(nudged(CUBE, 1e-4), pose(scale=scale)))
    found = inspect(model, "hairline-crack", "open-boundary", weld_tolerance=1e-3).findings
    assert [finding.rule for finding in found] == [rule]
