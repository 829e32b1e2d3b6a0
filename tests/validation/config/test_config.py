import tomllib

import pytest

import meshclash as mc
from meshclash.plugins import discovery
from meshclash.validation.config.files import config_from, read_config
from meshclash.validation.documents import parse_toml
from mutation import (
    ODD_VALUES,
    ROUNDS,
    assert_results_or_clear_errors,
    damaged_bytes,
    damaged_values,
)
from oracles.faults import nudged, scene
from workspace import CLEAN, FLIPPED, HOLED, TESTS

STORED = TESTS / "stored" / "config-1.toml"
STRICT = '[rules]\nopen-boundary = "error"\n'


def severities(policy, part=None):
    return {name: settings.severity for name, settings in policy.rules(part).items()}


def test_the_stored_config_still_means_the_same():
    config = read_config(STORED)
    policy = config.policy(str(STORED.parent / "a.obj"))
    rules = {"duplicate-face": "warning", "inconsistent-winding": "error"}
    assert severities(policy) == {**rules, "open-boundary": "error"}
    assert severities(policy, "decal 7") == {**rules, "open-boundary": "note"}
    assert severities(config.policy(str(STORED.parent / "foliage/fern/a.obj"))) == rules
    limits = policy.limits
    assert (limits.seconds, limits.memory, limits.counted_pairs) == (60, 4 * 10**9, 5000)
    assert (limits.listed_faces, limits.listed_points) == (50, 5)
    assert limits.reading == mc.Limits(
        file_bytes=2**30, unpacked_bytes=2 * 10**9, faces=10**7, nodes=1000, node_depth=64
    )
    assert policy.settings(None).weld_tolerance == 0.001
    assert config.baseline == STORED.with_name("baseline-1.json")
    assert config.excludes(str(STORED.parent / "deep/wip/a.obj"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("meshclash.toml", STRICT),
        ("meshclash.toml", "\ufeff" + STRICT.replace("\n", "\r\n")),
        ("meshclash.toml", STRICT.replace("[", "[tool.meshclash.")),
        ("pyproject.toml", "[project]\nname = 'x'\n" + STRICT.replace("[", "[tool.meshclash.")),
    ],
)
def test_a_config_is_found_above_the_model(workspace, name, content):
    workspace.write(f"game/{name}", content)
    workspace.write("game/art/pyproject.toml", "not even TOML")
    workspace.model("game/art/a.obj", HOLED)
    assert workspace.check("game/art/a.obj").status == 1


def test_the_nearest_config_wins_then_the_named_one_then_the_flags(workspace):
    workspace.write("meshclash.toml", STRICT)
    workspace.write("lax/meshclash.toml", 'rules.open-boundary = "note"')
    for folder in (".", "lax"):
        workspace.model(f"{folder}/a.obj", HOLED)

    def levels(*flags):
        outcome = workspace.check(".", *flags)
        return [outcome.found(path).get("open-boundary") for path in outcome.files]

    assert levels() == ["error", "note"]
    assert levels("--config", "meshclash.toml") == ["error", "error"]
    assert levels("--ignore", "open-boundary") == [None, None]


def test_overrides_apply_by_path_and_part_and_the_later_wins(workspace):
    workspace.write(
        "meshclash.toml",
        """
        [[overrides]]
        paths = "print/"
        rules.open-boundary = "error"
        [[overrides]]
        paths = ["print/*.obj"]
        parts = ["leaf*", "bolt[2]"]
        rules.open-boundary = false
        """,
    )
    for folder in ("other", "print"):
        workspace.model(f"{folder}/a.obj", leaf_1=HOLED, trunk=HOLED, **{"bolt[2]": HOLED})
    other, printed = workspace.check("other", "print").json["files"]
    assert [each["severity"] for each in other["findings"]] == ["warning"] * 3
    assert [(each["part"], each["severity"]) for each in printed["findings"]] == [
        ("trunk", "error")
    ]


def test_exclude_spares_files_in_folders_but_not_those_that_are_named(workspace):
    workspace.write("meshclash.toml", r"""exclude = ['art\wip', "*_old.obj", "!keep_old.obj"]""")
    for name in ("wip/a.obj", "b_old.obj", "keep_old.obj"):
        workspace.model(f"art/{name}", FLIPPED)
    assert list(workspace.check("art").files) == ["art/keep_old.obj"]
    assert workspace.check("art/b_old.obj").status == 1
    assert workspace.check("art/b_old.obj", "art/wip", "--force-exclude").status == 0
    assert "is not excluded" in workspace.check("art/wip").err


@pytest.mark.parametrize("key", ["max-faces", "max_faces"])
def test_an_option_reaches_its_rule(key):
    for budget in (11, 12):
        config = {"rules": {"triangle-budget": {"severity": "error", key: budget}}}
        assert mc.check(CLEAN, config).passed == (budget == 12)


def test_the_manuals_config_is_valid():
    example = (TESTS.parent / "docs" / "validating.md").read_text().split("```toml")[1]
    policy = config_from(tomllib.loads(example.partition("```")[0])).policy(
        "assets/characters/a.glb"
    )
    budget = policy.rules()["triangle-budget"]
    assert (budget.severity, *budget.options.values()) == ("error", 80_000)


def test_a_weld_tolerance_may_have_a_unit():
    cracked = scene("mm", body=nudged(CLEAN, -0.01))
    for tolerance, rule in (("0.1mm", "hairline-crack"), ("1um", "open-boundary")):
        config = {"weld-tolerance": tolerance, "select": ["hairline-crack", "open-boundary"]}
        assert [finding.rule for finding in mc.check(cracked, config).findings] == [rule]


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("exlude = []", "unknown key 'exlude'; did you mean 'exclude'?"),
        ("profile = 'Print'", "profile: unknown profile 'Print'; did you mean 'print'?"),
        ("rules.open_boundary = 'off'", "did you mean 'open-boundary'?"),
        ("rules.open-boundary = 'warn'", "unknown severity 'warn'; did you mean 'warning'?"),
        ("rules.open-boundary.severty = 'off'", "did you mean 'severity'?"),
        ("[[overrides]]\npath = 'a'", "overrides[0]: unknown key 'path'; did you mean 'paths'?"),
        ("[[overrides]]\nprofile = 'game'", "needs `paths`, `parts` or both"),
        ("[[overrides]]\nparts = 'a'\nlimits.faces = 1", "belong to files"),
        ("limits.faces = 0", "limits.faces: must be greater than or equal to 1, not 0"),
        ("limits.seconds = true", "limits.seconds: must be a finite number"),
        ("limits = 3", "limits: must be a table"),
        ("weld-tolerance = '1 parsec'", "unknown unit 'parsec'"),
        ("weld-tolerance = -1", "must be 0 or more"),
        ("version = 2", "it has version 2, and this meshclash reads 1"),
        ("profile = game", "not valid TOML"),
        ("profile = 'game'".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(workspace, content, error):
    workspace.write("meshclash.toml", content)
    workspace.model("a.obj", CLEAN)
    outcome = workspace.check("a.obj")
    assert (outcome.status, outcome.out) == (2, "")
    assert "meshclash.toml: " in outcome.err
    assert error in outcome.err


def use(config):
    config.excludes("foliage/a.obj")
    config.policy("foliage/a.obj").settings("mm").rules_for("decal")


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_any_line_end_will_do(line_end):
    content = STORED.read_bytes().replace(b"\n", line_end)
    assert parse_toml(content) == tomllib.loads(STORED.read_text())


def test_damaged_files_end_in_a_config_or_a_clear_error(workspace):
    assert_results_or_clear_errors(
        lambda content: use(read_config(workspace.write("c.toml", content))),
        damaged_bytes(STORED.read_bytes(), 6 * ROUNDS),
    )


def test_odd_values_end_in_a_config_or_a_clear_error():
    tables = list(damaged_values(tomllib.loads(STORED.read_text()), 25 * ROUNDS))
    for name, rule in discovery.rules().items():
        tables += [{"rules": {name: {o.name: odd}}} for o in rule.options for odd in ODD_VALUES]
    assert_results_or_clear_errors(lambda table: use(config_from(table)), tables)
