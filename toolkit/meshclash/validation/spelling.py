"""Errors for misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches

from meshclash.errors import NotFoundError

_MOST_LISTED = 12


def unknown(what: str, name: str, known: Iterable[str]) -> NotFoundError:
    """Return the error for a name that is not `known`, with a suggestion if one is close."""
    choices = sorted(known)
    if close := get_close_matches(name.lower().replace("_", "-"), choices, n=1):
        hint = f"; did you mean {close[0]!r}?"
    elif len(choices) > _MOST_LISTED:
        hint = f"; `meshclash {what}s` lists them"
    else:
        hint = f"; there {'are ' + ', '.join(choices) if choices else 'are none'}"
    return NotFoundError(f"unknown {what} {name!r}{hint}")
