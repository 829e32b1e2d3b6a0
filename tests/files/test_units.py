import pytest

import meshclash as mc
from meshclash.files.units import format_length, format_point, parse_length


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


@pytest.mark.parametrize(
    ("value", "display", "text"),
    [
        (2.5, "mm", "2500 mm"),
        (0.00127, "in", "0.05 in"),
        (3e-4, "m", "0.3 mm"),
        (1, "cm", "100 cm"),
    ],
)
def test_lengths_are_shown_in_the_unit_that_they_were_drawn_in(value, display, text):
    assert format_length(value, "m", display) == text


def test_places_keep_the_digits_that_tell_them_apart():
    assert format_point([0.01, 0.0025, 1e-19], "m", "mm") == "(10, 2.5, 0) mm"
    assert format_point([500123.4564, 5000765.4321, 1 / 3]) == "(500123.456, 5000765.432, 0.333333)"
    assert format_point([5000765.43212, 0], "m", size=0.001) == "(5000765.43212, 0) m"
    assert format_point([float("nan"), float("inf"), -0.0]) == "(nan, inf, 0)"
