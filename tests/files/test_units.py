import pytest

import meshclash as mc
from meshclash.files.units import format_length, parse_length


@pytest.mark.parametrize(
    ("text", "units", "length"),
    [("0.1mm", "mm", 0.1), ("1 in", "mm", 25.4), ("2e3 Microns", "m", 0.002), ("0.5", None, 0.5)],
)
def test_lengths_are_rounded_once(text, units, length):
    assert parse_length(text, units) == length


@pytest.mark.parametrize(
    ("text", "units", "cause"),
    [
        ("1 furlong", "m", "unknown unit"),
        ("0,1", "m", "not a length"),
        ("1mm", None, "bare number"),
    ],
)
def test_bad_lengths(text, units, cause):
    with pytest.raises(mc.ArgumentError, match=cause):
        parse_length(text, units)


@pytest.mark.parametrize(
    ("value", "units", "text"),
    [(0.0003, "m", "0.3 mm"), (2500, "mm", "2.5 m"), (0.5, "ft", "6 in"), (1234.5, None, "1234")],
)
def test_lengths_are_shown_in_a_unit_that_suits_them(value, units, text):
    assert format_length(value, units) == text
