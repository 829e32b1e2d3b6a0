import pytest

from meshclash.plugins.text import coordinates, escape_controls


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mred", r"\x1b[31mred"),
        ("two\r\nlines", r"two\x0d\x0alines"),
        ("\x9b2J", r"\x9b2J"),
        ("lts.\u202eexe", r"lts.\u202eexe"),
        ("caf\udce9.obj", r"caf\udce9.obj"),
        ("a ##[error]b", r"a \x23#[error]b"),
    ],
)
def test_what_a_terminal_would_act_on_is_escaped(text, shown):
    assert escape_controls(text) == shown
    assert escape_controls(shown) == shown


@pytest.mark.parametrize(
    "text", ["歯車 ⚙.stl", "[red]", "<b>", "rig::arm::hand", r"C:\models", "#2"]
)
def test_ordinary_names_are_left_alone(text):
    assert escape_controls(text) == text


def test_coordinates_hide_rounding_noise_but_not_small_models():
    assert coordinates([1.5, -1e-17, -0.0]) == "(1.5, 0, 0)"
    assert coordinates([1e-17, 2e-18, 0]) == "(1e-17, 2e-18, 0)"
