import pytest

from meshclash.plugins.text import inert


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mred", r"\x1b[31mred"),
        ("two\r\nlines", r"two\x0d\x0alines"),
        ("\x9b2J", r"\x9b2J"),
        ("lts.\u202eexe", r"lts.\u202eexe"),
        ("caf\udce9.obj", r"caf\udce9.obj"),
        ("::error::boom", r"\x3a:error::boom"),
        ("  ::stop-commands::x", r"  \x3a:stop-commands::x"),
        ("a ##[error]b", r"a \x23#[error]b"),
    ],
)
def test_what_a_terminal_would_obey_is_spelt_out(text, shown):
    assert inert(text) == shown
    assert inert(shown) == shown


@pytest.mark.parametrize(
    "text", ["歯車 ⚙.stl", "[red]", "<b>", "rig::arm::hand", r"C:\models", "#2"]
)
def test_ordinary_names_are_left_alone(text):
    assert inert(text) == text
