"""Pairs of parts that their file says belong together, such as a door and its wall.

A reader lists names in each part's metadata, under "relations", with spaces between them. Two parts
of one file belong together if they have one of these names in common.
"""

from meshclash.scene.part import Part

RELATIONS = "relations"


def belong_together(a: Part, b: Part) -> bool:
    if RELATIONS not in a.metadata:
        return False
    own, theirs = (part.metadata.get(RELATIONS, "").split() for part in (a, b))
    if set(own).isdisjoint(theirs):
        return False
    # One file's copy of another's element has the same relations, and so has a copy of a part.
    is_copy = "id" in a.metadata and a.metadata["id"] == b.metadata.get("id")
    return not is_copy and (a.source and a.source.path) == (b.source and b.source.path)
