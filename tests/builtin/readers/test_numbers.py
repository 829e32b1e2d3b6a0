"""Old releases of NumPy stop at a bad number with only a warning. `make test-oldest` has one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from meshclash.builtin.readers._numbers import parse_words

pytestmark = pytest.mark.filterwarnings("ignore")  # as in the workers of `check`


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
@pytest.mark.parametrize("text", [b"1 x 3", b"1 2 3x", b"x", b"1 2,5", b"1 2 3 \xff", b"1 2-3"])
def test_a_bad_word_is_an_error_wherever_it_stands(text, dtype):
    with pytest.raises(ValueError, match="could not be read to its end"):
        parse_words(text, dtype)


def test_a_fraction_is_no_whole_number():
    assert parse_words(b" 1 2.5\n").tolist() == [1, 2.5]
    with pytest.raises(ValueError, match="could not be read to its end"):
        parse_words(b"1 2.5", np.int64)


def test_threads_that_parse_at_once_all_refuse_their_bad_numbers():
    with ThreadPoolExecutor(8) as pool:
        parsed = [pool.submit(parse_words, b"1.5 " * 5_000 + b"x") for _ in range(100)]
    assert all(isinstance(each.exception(), ValueError) for each in parsed)
