import numpy as np
import pytest
from trimesh.transformations import compose_matrix

from meshclash import ArgumentError
from meshclash.editor.state.pose_fields import PoseFields, with_number


def pose(position=(1, 2, 3), rotation=(10, -20, 130), scale=(-2, 3, 0.5)):
    return compose_matrix(scale=scale, angles=np.radians(rotation), translate=position)


def test_a_pose_reads_as_the_numbers_that_made_it():
    expected = np.array([(1, 2, 3), (10, -20, 130), (-2, 3, 0.5)])
    assert np.array(PoseFields.of(pose())) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("quantity", "numbers"),
    [("position", (1, 7, 3)), ("rotation", (10, 7, 130)), ("scale", (-2, 7, 0.5))],
)
def test_one_number_changes_and_no_other(quantity, numbers):
    assert with_number(pose(), quantity, 1, 7) == pytest.approx(pose(**{quantity: numbers}))


@pytest.mark.parametrize(("quantity", "value"), [("scale", 0), ("rotation", float("nan"))])
def test_a_number_that_would_ruin_the_pose_is_refused(quantity, value):
    with pytest.raises(ArgumentError, match=quantity):
        with_number(pose(), quantity, 0, value)
