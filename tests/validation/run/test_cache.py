import os
import shutil
from pathlib import Path

import pytest

from meshclash.plugins import discovery
from meshclash.validation.run import runner
from meshclash.validation.run.fingerprint import fingerprint
from workspace import CLEAN, FLIPPED


@pytest.fixture
def rereads(workspace):
    """Runs a check, and says how many files it had to read."""
    workspace.install()
    workspace.write("art/a.trap", "refer")

    def count(*flags):
        before = len(workspace.reads("art"))
        workspace.check(".", *flags)
        return len(workspace.reads("art")) - before

    assert count() == 1
    return count


def test_an_unchanged_file_is_not_read_again(rereads):
    Path("art/a.trap").touch()
    assert (rereads(), rereads("--no-cache")) == (0, 1)


def test_a_cached_result_is_the_same_in_any_checkout(workspace, monkeypatch):
    workspace.model("one/a.obj", FLIPPED)
    first = workspace.check("one").out
    shutil.copytree("one", "two")
    monkeypatch.setattr(runner, "check_file", None)
    assert workspace.check("two").out == first.replace("one/", "two/")


def test_new_content_of_the_same_size_and_date_is_noticed(workspace):
    model = workspace.model("a.obj", CLEAN)
    assert workspace.check("a.obj").status == 0
    before = model.stat()
    *lines, last = model.read_text().splitlines()
    model.write_text("\n".join([*lines, " ".join(["f", *last.split()[:0:-1]]), ""]))
    os.utime(model, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (model.stat().st_size, workspace.check("a.obj").status) == (before.st_size, 1)


def test_a_file_that_the_model_refers_to_may_come_change_or_go(workspace, rereads):
    for colour in ("red", "tan"):
        workspace.write("paint.txt", colour)
        assert (rereads(), rereads()) == (1, 0)
        assert colour in workspace.check(".").out
    Path("paint.txt").unlink()
    assert rereads() == 1


def test_only_the_settings_that_apply_to_a_file_count(workspace, rereads):
    override = "[[overrides]]\npaths = '{}'\nrules.touchy = 'off'"
    workspace.write("meshclash.toml", "")
    rereads()
    workspace.write("meshclash.toml", override.format("elsewhere/"))
    assert rereads() == 0
    workspace.write("meshclash.toml", override.format("art/"))
    assert (rereads(), rereads("--exact"), rereads("--exact")) == (1, 1, 0)


def test_a_new_version_of_a_rule_is_noticed(rereads, monkeypatch):
    monkeypatch.setattr(discovery.rules()["touchy"], "version", 2)
    fingerprint.cache_clear()
    assert rereads() == 1


def test_a_crash_is_not_cached(workspace, rereads):
    workspace.write("art/nerve.trap", "fine")
    assert (rereads(), rereads()) == (1, 1)


def test_a_damaged_or_unwritable_cache_only_costs_time(workspace, rereads):
    (entry,) = workspace.cache.glob("results/*/*")
    entry.write_bytes(entry.read_bytes()[:40])
    assert (rereads(), rereads()) == (1, 0)
    shutil.rmtree(workspace.cache / "results")
    (workspace.cache / "results").write_text("in the way")
    assert (rereads(), workspace.check(".").status) == (1, 0)


def test_a_file_saved_during_its_check_is_not_cached(workspace, monkeypatch):
    def save_then_check(job, check_file=runner.check_file):
        workspace.model("a.obj", CLEAN)
        return check_file(job)

    workspace.model("a.obj", FLIPPED)
    with monkeypatch.context() as patch:
        patch.setattr(runner, "check_file", save_then_check)
        assert workspace.check("a.obj").status == 0
    workspace.model("a.obj", FLIPPED)
    assert workspace.check("a.obj").status == 1


def test_a_changed_byte_in_a_result_is_noticed(workspace):
    workspace.model("a.obj", FLIPPED)
    first = workspace.check("a.obj")
    (entry,) = (workspace.cache / "results").glob("*/*")
    assert b"error" in entry.read_bytes()
    entry.write_bytes(entry.read_bytes().replace(b"error", b"notes"))
    assert workspace.check("a.obj") == first


def test_the_options_of_loading_are_part_of_the_key(workspace, rereads):
    flags = ["--split", "--no-split", "--units=mm", "--assume-units=mm", "--assume-units=in"]
    flags += ["--align-up", "--chord-error=1mm", "--geometry=visual"]
    assert [rereads(flag) for flag in flags] == [1] * len(flags)
    assert [rereads(flag) for flag in flags] == [0] * len(flags)
