import numpy as np
import pytest

import meshclash as mc
from oracles.corpus import ROOT
from oracles.editing import (
    CUBE,
    at,
    click,
    editor_of,
    kinds,
)


def test_a_part_with_a_nan_can_be_picked_and_classified_and_stays_as_it_was():
    damaged = mc.Mesh([*CUBE.vertices, (np.nan, 0, 0)], [(0, 1, 8), *CUBE.faces])
    editor = editor_of(
        mc.Scene([mc.Part("bad", damaged), mc.Part("good", CUBE, at(0.5, 0.2, 0.2))])
    )
    click(editor, (-0.3, -0.5, 0.1))
    assert editor.document.picks[-1].point == pytest.approx([-0.3, -0.5, 0.1])
    assert kinds(editor) == {("bad", "good"): "overlapping"}
    assert editor.scene["bad"].mesh is damaged


def test_the_tools_are_prepared_for_a_model_with_a_nan():
    editor = editor_of(mc.load(ROOT / "meshes" / "defects.obj"))
    editor.preparation.start(editor.scene)
    editor.wait_until_idle()
    assert editor.problems == []
