import pickle

import pytest

import meshclash as mc
from meshclash.plugins import LoadOptions


@pytest.mark.parametrize(
    "option",
    [
        {"units": "furlong"},
        {"assume_units": 3},
        {"split": "no"},
        {"align_up": None},
        {"geometry": "both"},
        *({"chord_error": each} for each in (0, "-1mm", "fine", float("nan"), True, [1])),
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(mc.ArgumentError, match=next(iter(option))):
        mc.load("unread.obj", **option)


def test_a_bare_chord_error_is_in_the_scenes_unit():
    assert LoadOptions(chord_error="0.01mm").chord_error_in("m") == 1e-5
    assert LoadOptions(chord_error=0.01, units="mm").chord_error_in("m") == 1e-5
    assert LoadOptions(chord_error="0.01").chord_error_in("m") == 0.01
    assert LoadOptions().chord_error_in("m") is None


def test_equal_options_are_one_key():
    options = LoadOptions(units="Millimetres", split=True)
    assert {options, pickle.loads(pickle.dumps(options))} == {LoadOptions(units="mm", split=True)}
