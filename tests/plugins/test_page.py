import re

from hypothesis import given
from hypothesis import strategies as st

from meshclash.plugins import Page, escape_controls


def test_columns_line_up_and_the_last_wraps_under_itself():
    page = Page(width=44)
    page.table([["a", "short"], [("longer", "bold"), "word " * 9]], indent=2)
    assert str(page).splitlines() == [
        "  a       short",
        "  longer  word word word word word word word",
        "          word word",
    ]


@given(st.lists(st.text(), max_size=4), st.sampled_from([None, 10, 40]))
def test_wrapping_and_colour_lose_no_text(texts, width):
    page = Page(color=True, width=width)
    page.line("x", *((text, "bold red") for text in texts), indent=2, hang=3)
    shown = re.sub("\x1b\\[[0-9;]+m", "", str(page)).replace("\\::", "::")
    wanted = "x" + "".join(map(escape_controls, texts)).replace("\\::", "::")
    assert "".join(shown.split()) == "".join(wanted.split())
