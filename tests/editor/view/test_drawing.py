import numpy as np
import pytest

from meshclash import ArgumentError
from meshclash.editor import Points, Solid
from oracles.editing import CUBE

every_kind = pytest.mark.parametrize(("kind", "subject"), [(Points, (0, 0, 0)), (Solid, CUBE)])


@every_kind
@pytest.mark.parametrize("entry", [0, 1, np.nan, np.inf, 1e300])
def test_a_drawing_takes_any_4x4_pose(kind, subject, entry):
    pose = np.full((4, 4), entry)
    assert np.array_equal(kind(subject, pose=pose.tolist()).pose, pose, equal_nan=True)
    assert kind(subject).pose is None


@every_kind
@pytest.mark.parametrize("shape", [(3, 3), (2, 4, 4), (0,)])
def test_a_pose_of_another_shape_is_refused(kind, subject, shape):
    with pytest.raises(ArgumentError, match=r"pose must have shape \(4, 4\)"):
        kind(subject, pose=np.ones(shape))
