import math

import pytest

from meshclash import ArgumentError
from meshclash.plugins import Option


def test_a_whole_number_does_for_a_float():
    assert repr(Option("gap", 0.5, "").parse(2)) == "2.0"


@pytest.mark.parametrize(
    ("option", "value", "wanted"),
    [
        (Option("x", 0.5, ""), "1", "a number"),
        (Option("x", 0.5, ""), True, "a number"),
        (Option("x", 0.5, ""), -1, "from 0 up"),
        (Option("x", 0.5, ""), math.nan, "finite"),
        (Option("x", 0.5, ""), math.inf, "finite"),
        (Option("x", 0.5, "", maximum=1), 2, "from 0 to 1"),
        (Option("x", 5, ""), 1.5, "a whole number"),
        (Option("x", 5, ""), False, "a whole number"),
        (Option("x", True, ""), 1, "true or false"),
        (Option("x", "a", "", choices=("a", "b")), "c", "one of a, b"),
        (Option("x", "a", "", regex=True), "(", "a regular expression"),
        (Option("x", "0", "", length=True), "3 parsecs", "a length"),
        (Option("x", "0", "", length=True), -1, "a length"),
        (Option("x", "0", "", length=True), math.inf, "a length"),
    ],
)
def test_a_wrong_value_is_refused_with_what_is_wanted(option, value, wanted):
    with pytest.raises(ArgumentError, match=f"^x must be .*{wanted}"):
        option.parse(value)
