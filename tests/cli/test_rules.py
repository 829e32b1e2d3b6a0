from meshclash.plugins import discovery
from meshclash.validation.config.profiles import PROFILES


def test_every_rule_is_listed_and_explained(workspace):
    listing = workspace.run("rules").out
    assert listing.split()[1 : len(PROFILES) + 1] == list(PROFILES)
    for name, rule in discovery.rules().items():
        assert f"\n{name} " in listing
        page = " ".join(workspace.run("rules", name).out.split())
        for text in (rule.summary, rule.help, rule.remedy, *(each.help for each in rule.options)):
            assert " ".join(text.split()) in page


def test_json_gives_the_severity_in_each_profile(workspace):
    (rule,) = workspace.run("rules", "open-boundary", "--format", "json").json["rules"]
    assert rule["profiles"].items() >= {("default", "warning"), ("game", "off"), ("print", "error")}


def test_a_misspelt_rule_gets_a_suggestion(workspace):
    error = "error: unknown rule 'open-boundry'; did you mean 'open-boundary'?\n"
    assert workspace.run("rules", "open-boundry") == (2, "", error)


def test_plugins_lists_what_each_adds(workspace):
    workspace.install()
    builtin, traps = workspace.run("plugins", "--format", "json").json["plugins"]
    assert "html" in builtin["reports"]
    assert (traps["package"], traps["rules"], traps["readers"]) == ("traps", ["touchy"], ["trap"])
    listing, _, formats = workspace.run("plugins").out.partition("Reads")
    assert ".trap" in formats
    assert "measure Click two points" in " ".join(listing.split())
