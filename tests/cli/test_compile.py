import pytest

from meshclash.errors import MeshclashError
from meshclash.warmup import queries
from meshclash.warmup.processes import compile_in_parallel


def test_it_fills_the_cache_for_this_cpu(workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("MESHCLASH_CACHE_DIR", str(tmp_path / "kernels here"))
    monkeypatch.setattr(queries, "WARM_UPS", {"topology": queries.WARM_UPS["topology"]})
    done = workspace.run("compile")
    assert (done.status, "kernels here" in done.out) == (0, True)
    assert list((tmp_path / "kernels here").rglob("_find_near-*"))


def test_a_cache_that_cannot_be_written_is_an_error(workspace, monkeypatch, tmp_path):
    (tmp_path / "taken").write_text("")
    monkeypatch.setenv("MESHCLASH_CACHE_DIR", str(tmp_path / "taken"))
    done = workspace.run("compile")
    assert (done.status, "taken" in done.err and "MESHCLASH_CACHE_DIR" in done.err) == (2, True)


def test_a_process_that_fails_is_an_error():
    with pytest.raises(MeshclashError, match="KeyError: 'unknown'"):
        compile_in_parallel(["unknown"], {}, lambda: None)
