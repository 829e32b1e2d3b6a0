"""Mending a mesh as the config and the flags ask."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.files.units import parse_length
from meshclash.mesh.mesh import Mesh
from meshclash.repairs.draft import Draft
from meshclash.repairs.repair import MAX_HOLE, MENDED_RULES, mend
from meshclash.scene.part import Part
from meshclash.validation.config.policy import Policy


class Sizes(NamedTuple):
    """The largest faults to mend, as in `meshclash.repair`. A crack's width may have a unit."""

    max_crack: str | None = None
    max_hole: float = MAX_HOLE


@dataclass(frozen=True)
class Mender:
    """Mends the meshes of one file, under the rules that its policy runs."""

    policy: Policy
    sizes: Sizes
    units: str | None
    notes: list[str] = field(default_factory=list)  # those of the drafts so far, with part names

    def mend(
        self, mesh: Mesh, users: Collection[Part], only: Collection[str] = MENDED_RULES
    ) -> Draft:
        """Mend a mesh that some parts use. A rule applies only if it runs on all of them."""
        rules = set(only).intersection(*(self.policy.rules(part.name) for part in users))
        if any(part.metadata.get("open") == "allowed" for part in users):
            rules.discard("open-boundary")
        draft = mend(mesh, rules, self._max_crack(users), self.sizes.max_hole)
        self.notes.extend(f"in {next(iter(users)).name!r}, {note}" for note in draft.notes)
        return draft

    def _max_crack(self, users: Collection[Part]) -> float | None:
        """Return the width in the mesh's own coordinates."""
        if self.sizes.max_crack is None:
            return None
        try:
            width = parse_length(self.sizes.max_crack, self.units)
        except ArgumentError as error:
            raise ArgumentError(f"--max-crack: {error}") from None
        return width / max(float(np.linalg.norm(part.pose[:3, :3], 2)) for part in users)
