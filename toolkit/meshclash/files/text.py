"""Text as people and programs save it, brought to the one form that trimesh reads rightly."""

import codecs
import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshclash.kernel.arrays import Ints

_SPACE, _NEWLINE = b" \n"
_PLAIN_SPACES = bytes.maketrans(b"\t\v\f\r\x1a", b"   \n ")  # DOS ends a file with 0x1A
_SHOWN = 60
_MOST_DIGITS = 9
_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(rb"(?<!\S)[-+]?\d+,\d+([eE][-+]?\d+)?(?!\S)")


def without_mark(content: bytes) -> bytes:
    """Without a byte-order mark; the UTF-16 that one may announce becomes UTF-8."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)


def plain_text(content: bytes) -> bytes:
    """Lines that each end in one newline, with spaces between their words. They keep their numbers.

    It stays bytes, since only names and comments can be in another encoding.
    """
    text = without_mark(content)
    text = (text.replace(b"\r\n", b"\n") if b"\r" in text else text).translate(_PLAIN_SPACES)
    return text if text.endswith(b"\n") else text + b"\n"


def decoded(name: bytes) -> str:
    """A name from a file that does not state its encoding: UTF-8 if it can be, or Windows-1252."""
    try:
        return name.decode().strip()
    except UnicodeDecodeError:
        return name.decode("cp1252", errors="replace").strip()


def parse_json(content: bytes) -> dict[str, Any]:
    try:
        document = json.loads(decoded(without_mark(content)))
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc) or error.msg.startswith("Unterminated"):
            raise ValueError("it is truncated: its JSON ends early") from None
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"it is not valid JSON: {error.msg} ({place})") from None
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("its JSON is not an object")
    return document


class Lines:
    """The lines of a `plain_text` that are not blank, measured without a loop in Python."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._bytes = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(self._bytes == _NEWLINE) + 1
        filled = self._bytes > _SPACE
        filled[1:] &= ~filled[:-1]
        self._word_starts = np.flatnonzero(filled)
        words_so_far = np.searchsorted(self._word_starts, ends)
        words = np.diff(words_so_far, prepend=0)
        kept = np.flatnonzero(words)
        self.words: Ints = words[kept]
        self._first_words = words_so_far[kept] - self.words
        self._starts = self._word_starts[self._first_words]
        self._ends = ends[kept]

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, row: int) -> bytes:
        return self._text[self._starts[row] : self._ends[row]].rstrip()

    def column(self, offset: int) -> NDArray[np.uint8]:
        """Each line's byte at `offset`, not counting indentation; a newline past its end."""
        places: Ints = np.minimum(self._starts + offset, self._ends - 1)
        return self._bytes[places]

    def count(self, pattern: bytes) -> Ints:
        """How often `pattern` occurs in each line."""
        if pattern[:1] not in self._text:
            return np.zeros(len(self), np.int64)
        length = len(self._bytes) - len(pattern) + 1
        matches = [self._bytes[i : i + length] == byte for i, byte in enumerate(pattern)]
        places = np.flatnonzero(np.logical_and.reduce(matches))
        return np.diff(np.searchsorted(places, self._ends), prepend=0)

    def whole_numbers(self, rows: Ints, word: Ints | int = 0) -> Ints:
        """The count that is this word of each of these lines; 0 if there is none."""
        counts = np.zeros(len(rows), np.int64)
        reading = np.flatnonzero(word < self.words[rows])
        places = self._word_starts[(self._first_words[rows] + word)[reading]]
        for _ in range(_MOST_DIGITS):
            digits = self._bytes[places] - np.uint8(ord("0"))
            more = digits < 10
            reading, places = reading[more], places[more] + 1
            counts[reading] = counts[reading] * 10 + digits[more]
        return counts

    def text(self, rows: Ints) -> bytes:
        """These lines, without their indentation."""
        if not len(rows):
            return b""
        starts, ends = self._starts[rows], self._ends[rows]
        breaks = starts[1:] != ends[:-1]
        runs = zip(starts[np.r_[True, breaks]].tolist(), ends[np.r_[breaks, True]].tolist())
        return b"".join([self._text[start:end] for start, end in runs])

    def fault(self, row: int, cause: str) -> ValueError:
        """An error that quotes a line and gives its number."""
        number = self._text.count(b"\n", 0, self._starts[row]) + 1
        line = decoded(self[row])
        shown = line[:_SHOWN] + "..." * (len(line) > _SHOWN)
        if _DECIMAL_COMMA.search(self[row]):
            cause = "has a decimal comma; export the file with decimal points"
        elif 0 < row == len(self) - 1:
            cause += "; as it is the last line, the file may be truncated"
        return ValueError(f"line {number} ({shown!r}) {cause}")

    def require(self, rows: Ints, sound: NDArray[np.bool_], cause: str) -> None:
        """Raise the fault of the first of these lines that is not `sound`."""
        if not sound.all():
            raise self.fault(int(rows[np.argmin(sound)]), cause)

    def require_count(self, count: int, promise: str) -> None:
        """Raise unless there are as many lines as a header's `promise` comes to."""
        if len(self) < count:
            raise ValueError(f"it is truncated: it has {len(self):,} lines for {promise}")
        if len(self) > count and self[count][:1].isdigit():
            raise ValueError(f"it has {len(self):,} lines, but its header counts only {promise}")

    def require_numbers(self, rows: Ints, *, skip: int = 0) -> None:
        """Raise the fault of the first word, after `skip` keywords, that is not a number.

        This is slow: it is for explaining a failure.
        """
        for row in rows.tolist():
            for word in self[row].split()[skip:]:
                if not _NUMBER.fullmatch(word):
                    raise self.fault(row, f"has {decoded(word[:_SHOWN])!r} for a number")
