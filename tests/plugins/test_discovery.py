import subprocess
import sys
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import pytest

from meshclash import ArgumentError
from meshclash.plugins import Plugin, discovery
from meshclash.validation.config.profiles import PROFILES
from static import released_plugin
from workspace import CLEAN


def rule(**changes):
    fields = dict.fromkeys(("summary", "help", "remedy"), "Text.")
    fields |= {"name": "mine", "version": 1, "severity": "note", "scope": "mesh", "options": ()}
    fields |= {"check": lambda context: (), **changes}
    return SimpleNamespace(**{name: value for name, value in fields.items() if value is not None})


@pytest.fixture
def discover(monkeypatch):
    def with_plugin(plugin):
        monkeypatch.setitem(sys.modules, "acme", SimpleNamespace(plugin=plugin))
        return discovery.discover(
            [EntryPoint("acme", "acme:plugin", discovery.GROUP), discovery.BUILTIN]
        )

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
        (rule(enabled_by_default="no"), "'enabled_by_default' must be True or False, not 'no'"),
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
    registry = discovery.discover([broken, discovery.BUILTIN])
    assert [(each.plugin, reason in each.reason) for each in registry.failures] == [("acme", True)]
    assert "open-boundary" in registry.items("rules")


def test_the_built_in_plugin_is_found_without_package_metadata(monkeypatch):
    monkeypatch.setattr(discovery, "entry_points", lambda group: [])
    assert "open-boundary" in discovery.installed.__wrapped__().items("rules")


def test_a_third_partys_reader_comes_before_ours_even_under_the_same_name(monkeypatch):
    ours, first, second = (
        SimpleNamespace(name="STL", extensions=(".stl",), read=id) for _ in "abc"
    )
    entries = [discovery.BUILTIN]
    monkeypatch.setattr("meshclash.builtin.plugin", Plugin(readers=[ours]))
    for name, reader in (("zenith", second), ("acme", first)):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(plugin=Plugin(readers=[reader])))
        entries.append(EntryPoint(name, f"{name}:plugin", discovery.GROUP))
    registry = discovery.discover(entries)
    assert list(map(id, registry.readers())) == [id(first), id(ours)]
    assert list(map(str, registry.failures)) == [
        "plugin 'zenith': reader 'STL': the name is taken by plugin 'acme'"
    ]


def test_items_with_only_the_attributes_of_version_1_0_are_accepted(discover):
    registry = discover(released_plugin.plugin)
    assert registry.failures == []
    assert [list(items) for items in registry.providers[1].items.values()] == [["released"]] * 5


@pytest.mark.parametrize("profile", PROFILES)
def test_a_rule_runs_in_every_profile_unless_it_opts_out(profile):
    rules = {
        "silent": released_plugin.ReleasedRule(),
        "on": rule(enabled_by_default=True),
        "off": rule(enabled_by_default=False),
    }
    assert list(PROFILES[profile].rules(rules)) == ["silent", "on"]


def test_a_rule_that_opts_out_runs_when_it_is_named(workspace, discover, monkeypatch):
    mine = rule(enabled_by_default=False, check=lambda context: [context.finding("found")])
    registry = discover(Plugin(rules=[mine]))
    with monkeypatch.context() as patch:
        patch.setattr(discovery, "installed", lambda: registry)
        workspace.model("a.obj", CLEAN)
        assert set(
            workspace.run("rules", "mine", "-f", "json").json["rules"][0]["profiles"].values()
        ) == {"off"}
        assert workspace.check("a.obj").found("a.obj") == {}
        assert workspace.check("a.obj", "--select", "mine").found("a.obj") == {"mine": "note"}
        workspace.write("meshclash.toml", 'rules.mine = "on"')
        assert workspace.check("a.obj").found("a.obj") == {"mine": "note"}


def test_a_lone_rule_is_not_a_list():
    with pytest.raises(ArgumentError, match="rules must be a list"):
        Plugin(rules=rule())
