"""The error bound of a BVH's transform. Its functions run here as plain Python."""

import numpy as np
import pytest

from meshclash.bvh.layout import LocalSpace, to_local
from meshclash.bvh.margins.transform import point_error, vertex_error
from meshclash.bvh.transform import make_transform
from meshclash.geometry.predicates import EPSILON
from meshclash.kernel.poses import Pose, map_point, map_vector
from meshclash.kernel.vectors import along, scaled
from oracles.rational import exact
from oracles.running_error import Bound
from oracles.soups import random_rotation

ROW, ONES, ZEROS = ((Bound(size),) * 3 for size in (1 / 3, 1, 0))
LINEAR = Pose(ROW, ROW, ROW, ZEROS)  # any matrix of norm 1


def exactly_mapped(pose, point):
    return exact(pose[:3]) @ exact(point) + exact(pose.shift)


@pytest.mark.parametrize("condition", [1, 1e4, 1e10])
@pytest.mark.parametrize(("centre_size", "shift_size"), [(0, 0), (1e9, 0), (0, 1e9), (1e5, 1e5)])
def test_the_bounds_hold_against_rationals(condition, centre_size, shift_size):
    rng = np.random.default_rng(0)
    for _ in range(30):
        linear = random_rotation(rng) * [1, -1, 1 / condition] @ random_rotation(rng)
        pose = Pose(*map(tuple, linear), tuple(rng.normal(size=3) * shift_size))
        space = LocalSpace(tuple(rng.normal(size=3) * centre_size), 2.0 ** rng.integers(-3, 4))
        transform = make_transform(space, pose)

        vertex = tuple(space.centre + rng.uniform(-1, 1, 3) / space.scale)
        world, stored = map_point(pose, vertex), exact(to_local(space, vertex))
        for local in (
            exactly_mapped(transform.to_local, world),
            exact(map_point(transform.to_local, world)),
        ):
            assert abs(local - stored).max() < transform.error_bound

        point = tuple(rng.normal(size=3) * 1e15)
        mapped = exact(map_point(transform.to_local, point))
        error = abs(mapped - exactly_mapped(transform.to_local, point)).max()
        assert error < transform.error_bound + point_error(
            transform.inverse_norm, max(np.abs(point))
        )


def test_the_bounds_cover_a_running_error_analysis():
    """Real errors stay far below the worst case, so this recomputes it, for N = S = 1."""
    world, centre = map_point(LINEAR, ONES)[0], map_point(LINEAR, ONES)[0]
    shift, residual = map_vector(LINEAR, ONES)[0], map_vector(LINEAR, ONES)[0]
    vertex = sum(term.error for term in (world, centre, shift, residual, Bound(1).rounded()))

    for distance in (0, 1, 1e6):  # of a ray's origin
        origin = map_point(LINEAR._replace(shift=ONES), (Bound(distance),) * 3)
        slope = scaled(map_vector(LINEAR, ONES), Bound(1).rounded())
        offset = along(origin, slope, Bound(distance + 1))
        major_axis = 3 * (distance + 1)
        allowed = vertex_error(0, 1, 1) + point_error(1, distance)
        assert (vertex + offset[0].error + major_axis) * EPSILON < allowed
