"""A part: a mesh with a name and a pose."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.build.bounds import measure
from meshclash.bvh.collide.queries import pairs_between
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_pose
from meshclash.kernel.arrays import Floats, Records, read_only
from meshclash.kernel.lazy import lazy
from meshclash.kernel.transforms import transformed
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.mesh import Mesh


class Source(NamedTuple):
    """Where a part's mesh came from: a model file, and the part's name in that file."""

    path: Path
    name: str


@dataclass(frozen=True, eq=False, init=False)
class Part:
    """One object of a scene: a name, a mesh that other parts may share, and a 4x4 pose.

    A part that is not `visible` is not drawn or picked, but still clashes.
    """

    name: str
    mesh: Mesh
    pose: Floats
    visible: bool
    source: Source | None

    def __init__(
        self,
        name: str,
        mesh: Mesh,
        pose: ArrayLike | None = None,
        *,
        visible: bool = True,
        source: Source | None = None,
    ) -> None:
        if not isinstance(name, str):
            raise ArgumentError(f"name must be a str, not {type(name).__name__}")
        if not isinstance(mesh, Mesh):
            raise ArgumentError(f"the mesh of {name!r} must be a Mesh, not {type(mesh).__name__}")
        matrix = read_only(as_pose(pose, f"the pose of {name!r}").copy())
        vars(self).update(name=name, mesh=mesh, pose=matrix, visible=visible, source=source)

    @lazy
    def bounds(self) -> Floats:
        """The minimum and maximum corners of the tight box in world space, (2, 3)."""
        with np.errstate(invalid="ignore", over="ignore"):
            world = transformed(self.pose, self.mesh.vertices)
        return read_only(measure(world, self.mesh._faces).bounds)

    def __repr__(self) -> str:
        return f"<Part {self.name!r}: {len(self.mesh.faces)} faces>"


@contextmanager
def named_errors(part: Part) -> Iterator[None]:
    """Prefix the part's name to any `ArgumentError` that its mesh raises in the block."""
    try:
        yield
    except ArgumentError as error:
        raise ArgumentError(f"part {part.name!r}: {error}") from None


def handle_of(part: Part) -> Records:
    """Return the record through which kernels read the part's BVH. Build the BVH if need be."""
    with named_errors(part):
        return part.mesh.bvh._handle


def contacts_of(a: Part, b: Part) -> Contacts:
    """Find the intersecting faces, as `mc.contacts` does, without validating the poses again."""
    poses_a, poses_b = a.pose[None].copy(), b.pose[None].copy()
    found = pairs_between(handle_of(a), handle_of(b), poses_a, poses_b)
    return Contacts(found, posed(a.mesh, poses_a), posed(b.mesh, poses_b))
