import subprocess
import sys
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import pytest

from meshclash import ArgumentError
from meshclash.plugins import Plugin, discovery

OURS = EntryPoint("builtin", "meshclash.builtin:plugin", discovery.GROUP)


def rule(**changes):
    fields = dict.fromkeys(("summary", "help", "remedy"), "Text.")
    fields |= {"name": "mine", "version": 1, "severity": "note", "scope": "mesh", "options": ()}
    fields |= {"check": lambda context: (), **changes}
    return SimpleNamespace(**{name: value for name, value in fields.items() if value is not None})


@pytest.fixture
def discover(monkeypatch):
    def with_plugin(plugin):
        monkeypatch.setitem(sys.modules, "acme", SimpleNamespace(plugin=plugin))
        return discovery.discover([EntryPoint("acme", "acme:plugin", discovery.GROUP), OURS])

    return with_plugin


def test_the_built_in_plugin_is_found_through_its_entry_point():
    assert discovery.failures() == []
    assert discovery.providers()[0].package == "meshclash"
    assert "open-boundary" in discovery.rules()


def test_discovery_loads_neither_numba_nor_trimesh():
    code = (
        "import sys, meshclash.validation.inspection as i; assert i.discovery.rules();"
        "print({'numba', 'trimesh', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_third_partys_rule_follows_ours(discover):
    registry = discover(Plugin(rules=[rule()]))
    assert list(registry.items("rules"))[-1] == "mine"
    assert registry.provider_of("rules", "mine").name == "acme"


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (rule(check=None), "rule 'mine' has no attribute 'check'"),
        (rule(severity="fatal"), "'severity' must be one of error, warning, note, not 'fatal'"),
        (rule(name="My Rule"), "'name' must be lower-case"),
        (rule(options={"gap": 1}), "'options' must be a list of Option"),
        (rule(name="open-boundary"), "the name is taken by plugin 'builtin'"),
        (SimpleNamespace, "the class SimpleNamespace"),
    ],
)
def test_a_malformed_item_is_refused_alone(discover, item, reason):
    registry = discover(Plugin(rules=[item, rule(name="sound")]))
    (failure,) = registry.failures
    assert str(failure).startswith("plugin 'acme': ")
    assert reason in failure.reason
    assert list(registry.providers[1].items["rules"]) == ["sound"]


@pytest.mark.parametrize("kind", ["overlays", "tools", "readers", "reports"])
def test_the_other_kinds_are_checked_too(discover, kind):
    (failure,) = discover(Plugin(**{kind: [SimpleNamespace(name="bare")]})).failures
    assert "'bare' has no attribute" in failure.reason


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("plugin = 5", "must be a Plugin, not int"),
        ("", "has no attribute 'plugin'"),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_go_on(tmp_path, monkeypatch, source, reason):
    (tmp_path / f"{tmp_path.name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    broken = EntryPoint("acme", f"{tmp_path.name}:plugin", discovery.GROUP)
    registry = discovery.discover([broken, OURS])
    assert [(each.plugin, reason in each.reason) for each in registry.failures] == [("acme", True)]
    assert "open-boundary" in registry.items("rules")


def test_a_lone_rule_is_not_a_list():
    with pytest.raises(ArgumentError, match="rules must be a list"):
        Plugin(rules=rule())
