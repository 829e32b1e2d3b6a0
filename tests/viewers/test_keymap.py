import re

from meshclash_viewers import open_editor
from meshclash_viewers.keymap import GESTURES, key_groups
from oracles.corpus import ROOT


def keys_in_manual():
    """Return the entries of every table column whose heading is "Key"."""
    keys = []
    for table in re.findall(r"(?:^\|.*\n)+", (ROOT / "docs" / "editor.md").read_text(), re.M):
        heading, _, *rows = ([c.strip() for c in row.split("|")] for row in table.splitlines())
        if "Key" in heading:
            keys += [key for row in rows for key in row[heading.index("Key")].split(", ")]
    return keys


def test_the_manual_lists_each_key_of_the_key_map_and_no_other():
    groups = key_groups(open_editor()).values()
    keys = [entry[0] for group in groups for entry in group if entry not in GESTURES]
    assert sorted(keys_in_manual()) == sorted(keys)
    assert len(set(keys)) == len(keys)
