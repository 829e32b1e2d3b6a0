"""Making part names unique, in the same way on every load."""

from collections.abc import Collection, Sequence


def unique_names(names: Sequence[str]) -> list[str]:
    """Rename repeats of `a` to `a_1`, `a_2` and so on, skipping names that are in the list."""
    taken = set(names)
    repeats: dict[str, int] = {}
    result = []
    for name in names:
        unique = name
        if name in repeats:
            while unique in taken:
                repeats[name] += 1
                unique = f"{name}_{repeats[name]}"
            taken.add(unique)
        repeats.setdefault(name, 0)
        result.append(unique)
    return result


def unused_names(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """Make names unique as `unique_names` does, and distinct from those in the set `taken`."""
    return unique_names([*taken, *names])[len(taken) :]
