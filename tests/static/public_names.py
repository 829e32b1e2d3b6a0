"""What a user's type checker sees. mypy checks this file, and nothing runs it.

In strict mode an unused `type: ignore` is an error, so each one asserts that its line is flagged.
"""

from typing import assert_type

import meshclash as mc


def misspelt_names_are_flagged() -> None:
    print(mc.Meshh)  # type: ignore[attr-defined]
    print(mc.plugins.Rulle)  # type: ignore[attr-defined]
    print(mc.editor.Editorr)  # type: ignore[attr-defined]
    print(mc.geometry.orient4d)  # type: ignore[attr-defined]


def results_have_their_types(mesh: mc.Mesh, scene: mc.Scene) -> None:
    origin, direction = (0, 0, 0), (0, 0, 1)
    assert_type(mc.__version__, str)
    assert_type(mc.load("model.glb"), mc.Scene)
    assert_type(mc.check(mesh), mc.CheckResult)
    assert_type(mc.contacts(mesh, mesh), mc.Contacts)
    assert_type(mc.distance(mesh, mesh), mc.Distance)
    assert_type(mesh.raycast(origin, direction), mc.RayHits)
    assert_type(mesh.raycast_all(origin, direction), mc.AllRayHits)
    assert_type(scene.pick(origin, direction), mc.SceneHits)
