"""Line-based text formats: normalising their whitespace, and indexing their lines with NumPy."""

import codecs
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from meshclash.builtin.readers._arrays import Bools, Ints
from meshclash.plugins import ReadContext, decode_text

_SPACE, _NEWLINE = b" \n"
_PLAIN_SPACES = bytes.maketrans(b"\t\v\f\r\x1a", b"   \n ")  # DOS ends a file with 0x1A
_MAX_QUOTED = 60
_MAX_DIGITS = 9
_CODE_PAGES = ["cp1252", "cp1251", "cp932", "gb18030", "cp949", "cp950"]  # the commonest on Windows
_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(rb"(?<!\S)[-+]?\d+,\d+([eE][-+]?\d+)?(?!\S)")
# Microsoft's C library prints 1.#INF00, -1.#IND00, 1.#QNAN0 or -nan(ind). With few decimals it
# rounds the letters too, so that infinity becomes 1.#J or 1.#IO, and a NaN 1.#R or 1.#QO.
_WINDOWS_INFINITY = re.compile(rb"1\.#(?:INF|IO|J)0*(?:[eE]\+0+)?(?!\w)")
_WINDOWS_NAN = re.compile(rb"1\.#(?:IND|[QS]NAN|[QS]NB|[QS]O|R)0*(?:[eE]\+0+)?(?!\w)")
_NAN_PAYLOAD = re.compile(rb"nan\((?:ind|snan)\)", re.IGNORECASE)


def strip_bom(content: bytes) -> bytes:
    """Remove a byte-order mark. If it is that of UTF-16, convert the content to UTF-8."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return decode_text(content).encode()
    return content.removeprefix(codecs.BOM_UTF8)


def normalize_text(content: bytes) -> bytes:
    """End each line with one newline and turn tabs into spaces, keeping the line numbers.

    The result is still bytes, since only names and comments can be in an encoding other than ASCII.
    """
    text = strip_bom(content)
    text = (text.replace(b"\r\n", b"\n") if b"\r" in text else text).translate(_PLAIN_SPACES)
    return standard_nans(text if text.endswith(b"\n") else text + b"\n")


def standard_nans(text: bytes) -> bytes:
    """Respell the NaNs and infinities of programs built for Windows as `nan` and `inf`."""
    if b"#" in text and b"1.#" in text:  # looking for one byte is much quicker
        text = _WINDOWS_NAN.sub(b"nan", _WINDOWS_INFINITY.sub(b"inf", text))
    if b"(" in text and (b"n(" in text or b"N(" in text):
        text = _NAN_PAYLOAD.sub(b"nan", text)
    return text


def decode_name(name: bytes) -> str:
    return decode_text(name).strip()


def note_encoding(context: ReadContext, names: Iterable[bytes]) -> None:
    """Note that names which are not UTF-8 may be wrong, and what they may say.

    The guess is only shown. Scene files and baselines store names, so a name must not depend on a
    guess that can change with the file's other names or with the library's version.
    """
    doubtful = [name for name in dict.fromkeys(names) if not _is_utf8(name)]
    if not doubtful:
        return
    from charset_normalizer import from_bytes

    read = decode_name(doubtful[0])
    note = f"its names are not UTF-8, and were read as Windows-1252, so {read!r} may be wrong"
    if guess := from_bytes(b"\n".join(doubtful), cp_isolation=_CODE_PAGES).best():
        other = str(guess).partition("\n")[0].strip()
        note += f"; in {guess.encoding} it would be {other!r}" * (other != read)
    context.note(note)


def _is_utf8(name: bytes) -> bool:
    return name.decode(errors="ignore").encode() == name


class Lines:
    """An index of the non-blank lines of normalised text, built without a loop in Python.

    A row is a line's position among the non-blank ones. `word_counts` has an entry for each row.
    """

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._bytes = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(self._bytes == _NEWLINE) + 1
        is_word_start = self._bytes > _SPACE
        is_word_start[1:] &= ~is_word_start[:-1]
        self._word_starts = np.flatnonzero(is_word_start)
        words_so_far = np.searchsorted(self._word_starts, ends)
        words = np.diff(words_so_far, prepend=0)
        kept = np.flatnonzero(words)
        self.word_counts: Ints = words[kept]
        self._first_words = words_so_far[kept] - self.word_counts
        self._starts = self._word_starts[self._first_words]
        self._ends = ends[kept]

    def __len__(self) -> int:
        return len(self.word_counts)

    def __getitem__(self, row: int) -> bytes:
        return self._text[self._starts[row] : self._ends[row]].rstrip()

    def column(self, offset: int) -> NDArray[np.uint8]:
        """Return each line's byte at `offset` after its indentation, or a newline past its end."""
        positions: Ints = np.minimum(self._starts + offset, self._ends - 1)
        return self._bytes[positions]

    def count(self, pattern: bytes) -> Ints:
        """Return how often `pattern` occurs in each line."""
        if pattern[:1] not in self._text:
            return np.zeros(len(self), np.int64)
        length = len(self._bytes) - len(pattern) + 1
        matches = [self._bytes[i : i + length] == byte for i, byte in enumerate(pattern)]
        positions = np.flatnonzero(np.logical_and.reduce(matches))
        return np.diff(np.searchsorted(positions, self._ends), prepend=0)

    def whole_numbers(self, rows: Ints, word: Ints | int = 0) -> Ints:
        """Parse the digits that start the given word of each row. A row without any gives 0."""
        counts = np.zeros(len(rows), np.int64)
        reading = np.flatnonzero(word < self.word_counts[rows])
        positions = self._word_starts[(self._first_words[rows] + word)[reading]]
        for _ in range(_MAX_DIGITS):
            digits = self._bytes[positions] - np.uint8(ord("0"))
            more = digits < 10
            reading, positions = reading[more], positions[more] + 1
            counts[reading] = counts[reading] * 10 + digits[more]
        return counts

    def text(self, rows: Ints) -> bytes:
        """Return the text of these rows, without their indentation."""
        if not len(rows):
            return b""
        starts, ends = self._starts[rows], self._ends[rows]
        breaks = starts[1:] != ends[:-1]
        runs = zip(starts[np.r_[True, breaks]].tolist(), ends[np.r_[breaks, True]].tolist())
        return b"".join([self._text[start:end] for start, end in runs])

    def error(self, row: int, cause: str) -> ValueError:
        """Make an error that quotes a line and gives its number."""
        number = self._text.count(b"\n", 0, self._starts[row]) + 1
        line = decode_name(self[row])
        shown = line[:_MAX_QUOTED] + "..." * (len(line) > _MAX_QUOTED)
        if _DECIMAL_COMMA.search(self[row]):
            cause = "has a decimal comma; export the file with decimal points"
        elif 0 < row == len(self) - 1:
            cause += "; as it is the last line, the file may be truncated"
        return ValueError(f"line {number} ({shown!r}) {cause}")

    def require(self, rows: Ints, valid: Bools, cause: str) -> None:
        """Raise an error for the first of these rows that is not `valid`."""
        if not valid.all():
            raise self.error(int(rows[np.argmin(valid)]), cause)

    def require_count(self, count: int, declared: str) -> None:
        """Raise unless there are `count` lines. `declared` says what the header counts."""
        if len(self) < count:
            raise ValueError(f"it is truncated: it has {len(self):,} lines for {declared}")
        if len(self) > count and self[count][:1].isdigit():
            raise ValueError(f"it has {len(self):,} lines, but its header counts only {declared}")

    def require_numbers(self, rows: Ints, *, skip: int = 0) -> None:
        """Raise an error for the first word, after `skip` keywords, that is not a number.

        This is slow, so call it only to explain why parsing failed.
        """
        for row in rows.tolist():
            for word in self[row].split()[skip:]:
                if not _NUMBER.fullmatch(word):
                    raise self.error(row, f"has {decode_name(word[:_MAX_QUOTED])!r} for a number")
