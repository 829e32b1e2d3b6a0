"""Ids of parts in formats whose nodes can be instanced."""

from collections import Counter
from dataclasses import replace

from meshclash import Scene


def drop_repeated_ids(scene: Scene) -> Scene:
    """Remove each id that several parts have, so that they are told apart by their paths."""
    counts = Counter(part.metadata.get("id") for part in scene)
    for part in scene.parts:
        if "id" in part.metadata and counts[part.metadata["id"]] > 1:
            rest = {key: value for key, value in part.metadata.items() if key != "id"}
            scene.replace(replace(part, metadata=rest))
    return scene
