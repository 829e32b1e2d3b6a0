"""`meshclash.check(rules=)`."""

import importlib
import shutil

import pytest

import meshclash as mc
from meshclash.plugins import Option
from oracles.faults import box

MOST = Option("most", 5, "The most faces.")


class ManyFaces:
    name, version, severity, scope = "many-faces", 1, "error", "part"
    summary = help = remedy = "Too many faces."
    options = (MOST,)

    def check(self, context):
        if len(context.mesh.faces) > context.option(MOST):
            yield context.finding("it has too many faces", size=context.diagonal() / 2)


@pytest.fixture
def model(tmp_path):
    box().to_trimesh().export(tmp_path / "box.stl")
    return tmp_path / "box.stl"


def test_an_own_rule_runs_only_in_that_call():
    result = mc.check(box(), rules=[ManyFaces()])
    assert [(each.rule, each.size) for each in result.findings] == [("many-faces", 3**0.5 / 2)]
    assert "it has too many faces" in str(result)
    assert mc.check(box())


@pytest.mark.parametrize(
    ("setting", "passes"),
    [("most = 12", True), ('min-size = "51%"', True), ('min-size = "49%"', False)],
)
def test_a_config_file_sets_its_options_and_min_size(model, setting, passes):
    (model.parent / "meshclash.toml").write_text(f"[rules.many-faces]\n{setting}")
    assert mc.check(model, rules=ManyFaces()).passed is passes


def test_a_worker_runs_a_rule_that_it_can_import(model, monkeypatch):
    shutil.copy(__file__, model.parent / "studio_rules.py")
    monkeypatch.syspath_prepend(model.parent)
    rule = importlib.import_module("studio_rules").ManyFaces()
    (finding,) = mc.check(model, {"limits": {"seconds": 600}}, rules=[rule]).findings
    assert finding.rule == "many-faces"


@pytest.mark.parametrize("module", ["__main__", "not_on_the_path", __name__])
def test_a_rule_that_cannot_reach_a_worker_is_refused(model, module):
    rule = type("ManyFaces", (ManyFaces,), {"__module__": module})()
    with pytest.raises(ValueError, match="top of a module"):
        mc.check(model, {"limits": {"seconds": 600}}, rules=[rule])


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ([ManyFaces], "an instance"),
        ([ManyFaces(), ManyFaces()], "taken"),
        (["open-boundary"], "select"),
        ("open-boundary", "select"),
        ([object()], "no attribute 'name'"),
    ],
)
def test_a_bad_rule_is_refused(rules, cause):
    with pytest.raises(ValueError, match=cause):
        mc.check(box(), rules=rules)
