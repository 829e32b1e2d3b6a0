"""The checks of `make test-bounds` reach the helpers, which Numba's own pipeline never sees."""

import numba
import numpy as np
import pytest

from meshclash.kernel.jit import compiled, inlined, kernel, out_of_line
from meshclash.kernel.lanes import WIDTH, lane, load
from meshclash.kernel.memory import stack_array

pytestmark = pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs NUMBA_BOUNDSCHECK=1")

SIZE = 16


@compiled
def read_item(values, index):
    return values[index]


@inlined
def read_lanes(values, index):
    return lane(load(values, index - (WIDTH - 1)), WIDTH - 1)


@out_of_line
def read_stack(values, index):
    copy = stack_array(SIZE, np.float32)
    for each in range(SIZE):
        copy[each] = values[each]
    return copy[index]


@kernel
def read(helper, values, index):
    if helper == 0:
        return read_item(values, index)
    return read_lanes(values, index) if helper == 1 else read_stack(values, index)


@pytest.mark.parametrize("helper", range(3), ids=["item", "lanes", "stack"])
def test_a_helper_that_reads_past_the_end_raises(helper):
    values = np.arange(2 * SIZE, dtype=np.float32)[:SIZE]
    assert read(helper, values, SIZE - 1) == SIZE - 1
    with pytest.raises(IndexError):
        read(helper, values, SIZE)
