"""Mending a mesh as the config and the flags ask."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from meshclash.errors import ArgumentError
from meshclash.files.units import parse_length
from meshclash.mesh.mesh import Mesh
from meshclash.repairs.draft import Draft
from meshclash.repairs.repair import MAX_HOLE, MENDED_RULES, mend
from meshclash.scene.part import Part
from meshclash.scene.scene import Scene
from meshclash.validation.config.policy import Layer, Policy
from meshclash.validation.run.job import check_scene


class Sizes(NamedTuple):
    """The largest faults to mend, as in `meshclash.repair`. A crack's width may have a unit."""

    max_crack: str | None = None
    max_hole: float = MAX_HOLE


@dataclass(frozen=True)
class Mender:
    """Mends the meshes of one file, under the rules that its policy runs."""

    policy: Policy
    sizes: Sizes
    scene: Scene
    parts: Collection[str] | None = None  # if given, a mesh that none of them uses is left alone
    notes: list[str] = field(default_factory=list)  # those of the drafts so far, with part names

    def mend(
        self, mesh: Mesh, users: Collection[Part], only: Collection[str] = MENDED_RULES
    ) -> Draft:
        """Mend a mesh that some parts use. A rule applies only if it runs on all of them."""
        if self.parts is not None and not any(part.name in self.parts for part in users):
            return Draft.of(mesh)
        running = set.intersection(*(set(self.policy.rules(part.name)) for part in users))
        if "visible-hole" in running and any(part.name in self._holed_parts for part in users):
            running.add("open-boundary")
        rules = running.intersection(only)
        if any(part.metadata.get("open") == "allowed" for part in users):
            rules.discard("open-boundary")
        draft = mend(mesh, rules, self._max_crack(users), self.sizes.max_hole)
        self.notes.extend(f"in {next(iter(users)).name!r}, {note}" for note in draft.notes)
        return draft

    @cached_property
    def _holed_parts(self) -> set[str | None]:
        """The parts that a camera sees into. Any other may be open on purpose."""
        policy = replace(self.policy, layers=(*self.policy.layers, Layer(select=("visible-hole",))))
        findings = check_scene(self.scene, "", policy).findings
        return {finding.part for finding in findings if finding.kind == "hole"}

    def _max_crack(self, users: Collection[Part]) -> float | None:
        """Return the width in the mesh's own coordinates."""
        if self.sizes.max_crack is None:
            return None
        try:
            width = parse_length(self.sizes.max_crack, self.scene.units)
        except ArgumentError as error:
            raise ArgumentError(f"--max-crack: {error}") from None
        return width / max(float(np.linalg.norm(part.pose[:3, :3], 2)) for part in users)
