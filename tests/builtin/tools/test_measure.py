import pytest

from meshclash.editor import Label, Move
from oracles.editing import at, click, cubes, editor_of, two_cubes


def labels(editor):
    return [each.text for each in editor.draw() if isinstance(each, Label)]


def test_between_two_snapped_points_in_the_scenes_unit():
    scene = two_cubes()
    scene.units = "mm"
    editor = editor_of(scene, "measure", settings={"snap": "vertex"})
    click(editor, (-1.4, -0.5, 0.45))
    assert labels(editor) == []
    click(editor, (1.4, -0.5, -0.45))
    assert labels(editor) == ["3.16 mm"]
    assert editor.status() == "The points are 3.16 mm apart, by (3, 0, -1) mm"
    editor.do(Move({"left": at(-2)}))
    assert labels(editor) == []


@pytest.mark.parametrize(
    ("pose", "said"), [(at(1.3, 0, 1.4), "are 0.5 apart"), (at(0.8, 0.1, 0.8), "touch or overlap")]
)
def test_the_least_distance_between_two_parts(pose, said):
    editor = editor_of(cubes(a=at(0), b=pose), "measure", settings={"between": "parts"})
    click(editor, (0, 0, 0))
    click(editor, (0.1, 0, 0))  # a second click on the same part starts again
    click(editor, pose[:3, 3])
    assert editor.status() == f"a and b {said}"
