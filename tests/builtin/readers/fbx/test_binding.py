import sys
from pathlib import Path

from builtin.readers.fbx.writing import Fbx
from meshclash.builtin.readers.fbx import binding
from meshclash.plugins import run_isolated


def counts_after_each_use(content):
    """The reference counts of a mesh and of its vertex list, as they are fetched repeatedly."""
    with binding.opened(content) as scene:
        mesh = binding.held(scene.meshes[0])
        vertices, counts = mesh.vertices, []
        for _ in range(3):
            counts.append((sys.getrefcount(mesh), sys.getrefcount(vertices)))
            binding.all_held(scene.meshes)
            binding.rows(vertices, 3)
    return counts


def test_using_the_binding_neither_loses_nor_leaks_a_reference(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(Path(__file__).parents[4])  # the child imports this module
    (fbx := Fbx()).cube("cube")
    counts = run_isolated(counts_after_each_use, fbx.content(), library="ufbx", seconds=60)
    assert len(counts) == 3 and len(set(counts)) == 1
