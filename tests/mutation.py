"""Seeded damage to inputs, and a test that each one ends in a result or a clear error.

`MESHCLASH_FUZZ_ROUNDS` sets how many inputs are made from each sample.
"""

import copy
import csv
import os
import random
import re
import tomllib
import traceback
import warnings
import zipfile
import zlib
from pathlib import Path

import meshclash as mc

ROUNDS = int(os.environ.get("MESHCLASH_FUZZ_ROUNDS", 100))
PACKAGE = Path(mc.__file__).parent

ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2, 3, 0.5, 1e308, -1e200, 5e-324, float("inf"), float("nan")),
    *(2**40, 2**63, 10**400),
    *("", " ", "x", "off", "error", "game", "open-boundary", "1e999", "9" * 400, "1e30GB", "-1mm"),
    *("\0", "\ud800", "\x1b[2J", "[", "[z-a]", "!", "\\", "**/**/", "/", "..", "é" * 300),
    *([], [[]], [None], [""], [0], [1], ["!"], {}, {"": {}}, {1: 2}, {"severity": []}, [{}]),
]
ODD_NUMBERS = [
    *(b"0", b"-0", b"-1", b"1", b"7", b"0.5", b"65536", b"4294967296", b"9" * 19, b"9" * 5000),
    *(b"1e15", b"1e39", b"-1e199", b"1e308", b"1e999", b"1e-30", b"5e-324", b"nan", b"inf"),
    *(b"0." + b"0" * 5000 + b"1", b"1,5", b"1_0", "٣".encode(), "²".encode()),
]
ODD_WORDS = [*ODD_NUMBERS, b"", b"x", b"\n", b"/", b"**", b"\xff", b"[" * 5000, b" " * 50_000]
_NOISE = b"\"'[]{}()<>=,.:;-#*?!/\\\n\r\t019e \0\xff"
_NUMBER = re.compile(rb"((?<![\w#])-?\d[\d.]*(?:[eE][-+]?\d+)?)")

# These libraries' messages are written for users, so ours may quote them.
_QUOTABLE = (OSError, csv.Error, re.error, tomllib.TOMLDecodeError, zipfile.BadZipFile, zlib.error)


def damaged_bytes(content, count=ROUNDS):
    """Yield copies of a file with one to three faults each."""
    for seed in range(count):
        rng, changed = random.Random(seed), content
        damage = rng.choice([_span, _word, _number, _line])
        for _ in range(rng.choice([1, 1, 2, 3])):
            changed = changed and damage(rng, changed)
        yield changed


def damaged_texts(samples, count=ROUNDS):
    """Yield damaged copies of each text, as they could come from a command line."""
    for sample in samples:
        for content in damaged_bytes(sample.encode(), count):
            yield content.replace(b"\0", b"").decode(errors="surrogateescape")


def damaged_values(document, count=ROUNDS):
    """Yield copies with one value replaced by an odd one or by another, dropped, or renamed."""
    for seed in range(count):
        rng = random.Random(seed)
        changed = copy.deepcopy(document)
        entries = list(_entries(changed))
        (holder, key), (other, other_key) = rng.choices(entries, k=2)
        odd = copy.deepcopy(rng.choice(ODD_VALUES))
        if (chance := rng.random()) < 0.8:
            holder[key] = odd if chance < 0.65 else copy.deepcopy(other[other_key])
        else:
            value = holder.pop(key)
            if chance < 0.87 and isinstance(holder, dict):
                holder[odd if isinstance(odd, str | int) else "?"] = value
        yield changed


def assert_results_or_clear_errors(use, inputs):
    """Call `use` on each input. Some must be taken, some refused, and none may end otherwise."""
    endings, faults = set(), {}
    for index, each in enumerate(inputs):
        error = _error_from(use, each)
        endings.add(error is None)
        if accident := error and _accident_behind(error):
            frames = traceback.extract_tb(accident.__traceback__)
            ours = [frame for frame in frames if Path(frame.filename).is_relative_to(PACKAGE)]
            place = "{}:{}".format(*(ours or frames)[-1])
            faults.setdefault(place, f"input {index}, {each!r:.150}: {error!r:.300} at {place}")
    assert not faults, "\n".join(faults.values())
    assert endings == {True, False}


def _error_from(use, given):
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            use(given)
    except Exception as error:
        return error
    return None


def _accident_behind(error):
    """Return the exception that we did not raise on purpose, if the user would see its message."""
    if not isinstance(error, mc.MeshclashError) or not str(error):
        return error
    cause = error
    while cause := cause.__cause__ or cause.__context__:
        last = traceback.extract_tb(cause.__traceback__)[-1:]
        is_ours = all(Path(f.filename).is_relative_to(PACKAGE) and "raise" in f.line for f in last)
        is_quoted = str(cause) in str(error) and not isinstance(cause, (KeyError, *_QUOTABLE))
        if not is_ours and (is_quoted or f"{type(cause).__name__}:" in str(error)):
            return cause
    return None


def _span(rng, content):
    """Truncate, or drop, repeat or overwrite a few bytes."""
    start = rng.randrange(len(content))
    stop = start + rng.choice([0, 1, 1, 2, 4, 8, 40, len(content)])
    noise = bytes(rng.choices(_NOISE, k=rng.randint(1, 3)))
    span = content[start:stop]
    filling = rng.choice([b"", noise, span * 2, rng.randbytes(len(span)), noise * 20_000])
    return content[:start] + filling + content[stop:]


def _word(rng, content):
    pieces = re.split(rb"([\w.]+)", content)
    index = rng.randrange(len(pieces))
    others = pieces[index % 2 :: 2]
    pieces[index] = rng.choice([rng.choice(ODD_WORDS), rng.choice(others), rng.choice(others)])
    return b"".join(pieces)


def _number(rng, content):
    if len(pieces := _NUMBER.split(content)) == 1:
        return _word(rng, content)
    pieces[rng.randrange(1, len(pieces), 2)] = rng.choice(ODD_NUMBERS)
    return b"".join(pieces)


def _line(rng, content):
    lines = content.splitlines(keepends=True)
    index = rng.randrange(len(lines))
    lines[index] = rng.choice([b"", lines[index] * 2, rng.choice(lines)])
    return b"".join(lines)


def _entries(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _entries(holder[key])
