"""A part: a mesh with a name and a pose."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.build.bounds import measure
from meshclash.bvh.collide.queries import pairs_between
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import MAX_MAGNITUDE, as_pose
from meshclash.kernel.arrays import Floats, Ints, Records, read_only
from meshclash.kernel.lazy import lazy
from meshclash.kernel.transforms import transformed
from meshclash.mesh.contacts import Contacts, posed
from meshclash.mesh.mesh import Mesh

# These keys of a part's metadata hold further names by which it can be selected.
BODY_OF = "body_of"  # the name of the part that it was split from
ALIAS = "alias"  # the name that an earlier version of its reader gave it

# A determinant of this share of the norm's cube is far above the least that `as_pose` accepts.
_REGULAR = 1e-6


class Source(NamedTuple):
    """Where a part's mesh came from: a model file, and the part's name in that file."""

    path: Path
    name: str


class Metadata(Mapping[str, str]):
    """A read-only mapping. Unlike a `MappingProxyType`, it can be pickled."""

    def __init__(self, items: Mapping[str, str]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: str) -> str:
        return self._items[key]

    def __contains__(self, key: object) -> bool:
        return key in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


class _DefaultPath(tuple[str, ...]):
    """The path of a part that was given none. It follows the name when the part is renamed."""


_NO_METADATA = Metadata({})


@dataclass(frozen=True, eq=False, init=False)
class Part:
    """One object of a scene: a name, a mesh that other parts may share, and a 4x4 pose.

    A part that is not `visible` is not drawn or picked, but still clashes. `path` is the file's
    own names, from the top down to the part. `metadata` is read-only text, such as its "id".
    """

    name: str
    mesh: Mesh
    pose: Floats
    visible: bool
    source: Source | None
    path: tuple[str, ...]
    metadata: Mapping[str, str]

    def __init__(
        self,
        name: str,
        mesh: Mesh,
        pose: ArrayLike | None = None,
        *,
        visible: bool = True,
        source: Source | None = None,
        path: Iterable[str] | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(name, str):
            raise ArgumentError(f"name must be a str, not {type(name).__name__}")
        if not isinstance(mesh, Mesh):
            raise ArgumentError(f"the mesh of {name!r} must be a Mesh, not {type(mesh).__name__}")
        matrix = read_only(_as_own_pose(pose, name))
        vars(self).update(name=name, mesh=mesh, pose=matrix, visible=visible, source=source)
        vars(self).update(path=_as_path(path, name), metadata=_as_metadata(metadata, name))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore a pickle, which lacks the path and the metadata if version 1.0 wrote it."""
        vars(self).update({"path": _DefaultPath([state["name"]]), "metadata": _NO_METADATA} | state)

    @lazy
    def bounds(self) -> Floats:
        """The minimum and maximum corners of the tight box in world space, (2, 3)."""
        with np.errstate(invalid="ignore", over="ignore"):
            world = transformed(self.pose, self.mesh.vertices)
        return read_only(measure(world, self.mesh._faces).bounds)

    def __repr__(self) -> str:
        return f"<Part {self.name!r}: {len(self.mesh.faces)} faces>"


def _as_own_pose(pose: ArrayLike | None, name: str) -> Floats:
    """Check and copy a pose. The full check takes longer than all else in making a part."""
    if type(pose) is np.ndarray and pose.shape == (4, 4) and pose.dtype == np.float64:
        (a, b, c, x), (d, e, f, y), (g, h, i, z), last_row = pose.tolist()
        size, shift = math.hypot(a, b, c, d, e, f, g, h, i), math.hypot(x, y, z)
        determinant = a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g)
        is_in_range = 1 / MAX_MAGNITUDE < size < MAX_MAGNITUDE and shift < MAX_MAGNITUDE
        if is_in_range and last_row == [0, 0, 0, 1] and abs(determinant) > _REGULAR * size**3:
            return pose.copy()
    return as_pose(pose, f"the pose of {name!r}").copy()


def _as_path(path: Iterable[str] | None, name: str) -> tuple[str, ...]:
    if path is None or isinstance(path, _DefaultPath):
        return _DefaultPath([name])
    names = tuple(path) if isinstance(path, Iterable) and not isinstance(path, str) else ()
    if not (names and all(isinstance(each, str) for each in names)):
        raise ArgumentError(f"the path of {name!r} must be a tuple of names, not {path!r}")
    return names


def _as_metadata(metadata: Mapping[str, str] | None, name: str) -> Metadata:
    if metadata is None or isinstance(metadata, Metadata):
        return metadata or _NO_METADATA
    if not isinstance(metadata, Mapping) or not all(
        isinstance(text, str) for item in metadata.items() for text in item
    ):
        raise ArgumentError(f"the metadata of {name!r} must map str to str, not {metadata!r}")
    return Metadata(metadata) or _NO_METADATA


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


def distinct_contacts_of(a: Part, b: Part) -> Contacts:
    """Find the intersecting faces among the first copies. All copies would multiply the pairs."""
    poses_a, poses_b = a.pose[None].copy(), b.pose[None].copy()
    found = pairs_between(_distinct_handle(a), _distinct_handle(b), poses_a, poses_b)
    for faces, part in zip(found.faces.T, (a, b)):
        if distinct := part.mesh._derived(_without_copies):
            faces[:] = distinct.faces[faces]
    return Contacts(found, posed(a.mesh, poses_a), posed(b.mesh, poses_b))


class _Distinct(NamedTuple):
    mesh: Mesh
    faces: Ints  # the number of each of its faces in the whole mesh


def _distinct_handle(part: Part) -> Records:
    distinct = part.mesh._derived(_without_copies)
    return distinct.mesh.bvh._handle if distinct else handle_of(part)


def _without_copies(mesh: Mesh) -> _Distinct | None:
    first_copy = mesh._topology.first_copy
    kept = np.flatnonzero(first_copy == np.arange(len(first_copy)))
    if len(kept) == len(first_copy):
        return None
    return _Distinct(Mesh(mesh.vertices, mesh.faces[kept]), kept)
