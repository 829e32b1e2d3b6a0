"""Tables that a notebook shows in place of an object's `repr`."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

_MAX_ROWS = 50


def html_table(
    caption: str,
    titles: Sequence[str],
    rows: Iterable[Sequence[object]],
    count: int,
    notes: Iterable[object] = (),
) -> str:
    """Return the first of `count` rows, between a caption and some notes. All text is escaped."""

    def tags(tag: str, texts: Iterable[object]) -> str:
        return "".join(f'<{tag} style="text-align: left">{_text(each)}</{tag}>' for each in texts)

    lines = [tags("th", titles), *(tags("td", row) for row in islice(rows, _MAX_ROWS))]
    table = f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>" if count else ""
    more = [f"and {count - _MAX_ROWS:,} more"] if count > _MAX_ROWS else []
    body = f"<p><b>{_text(caption)}</b></p>{table}{tags('p', [*more, *notes])}"
    # These classes keep MathJax from reading a name with dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _text(value: object) -> str:
    """Escape markup, and the lone surrogates that stand for a file name's undecodable bytes."""
    return escape(str(value).encode(errors="backslashreplace").decode())
