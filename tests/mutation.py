"""Seeded damage to documents, for tests that want a result or a clear error from each."""

import copy
import random

ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2, 0.5, 1e308, float("inf"), float("nan"), 10**400, 2**63),
    *("", " ", "off", "error", "game", "open-boundary", "1e999", "9" * 400, "1e30GB", "-1mm"),
    *("\0", "\ud800", "\x1b[2J", "[", "[z-a]", "!", "\\", "**/**/", "/", "..", "é" * 300),
    *([], [[]], [None], [""], [1], ["!"], {}, {"": {}}, {1: 2}, {"severity": []}, [{}]),
]


def damaged_bytes(content, count):
    """Yield copies that are truncated, or have a span dropped, repeated or overwritten."""
    for seed in range(count):
        rng = random.Random(seed)
        start = rng.randrange(len(content))
        stop = start + rng.choice([0, 1, 1, 2, 8, 40, len(content)])
        noise = bytes(rng.choices(b"\"'[]{}=,.-#\\\n019e \0\xff", k=rng.randint(1, 3)))
        filling = rng.choice([b"", noise, noise, content[start:stop] * 2, b"[" * 5000])
        yield content[:start] + filling + content[stop:]


def damaged_values(document, count):
    """Yield copies with one value replaced by an odd one, dropped, or put under an odd key."""
    for seed in range(count):
        rng = random.Random(seed)
        changed = copy.deepcopy(document)
        holder, key = rng.choice(list(_entries(changed)))
        odd = copy.deepcopy(rng.choice(ODD_VALUES))
        if (chance := rng.random()) < 0.8:
            holder[key] = odd
        else:
            value = holder.pop(key)
            if chance < 0.93 and isinstance(holder, dict):
                holder[odd if isinstance(odd, str | int) else "?"] = value
        yield changed


def _entries(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _entries(holder[key])
