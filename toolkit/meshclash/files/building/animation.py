"""The protocol by which a reader hands over its clips, and the player that makes frames of them."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

import numpy as np

from meshclash.errors import LoadError
from meshclash.files.building.node import Node
from meshclash.files.context import ReadContext
from meshclash.kernel.lazy import lazy
from meshclash.mesh.mesh import Mesh
from meshclash.scene.animation.clip import Clip
from meshclash.scene.animation.rig import Frame, Moment
from meshclash.scene.names import unique_names
from meshclash.scene.note import Note
from meshclash.scene.part import Part

Flatten = Callable[[ReadContext, Sequence[Node]], Mapping[Hashable, Part]]


class Animation(Protocol):
    """A file's clips. Nothing is asked of it until they are used, and it is pickled with its scene.

    Each call gets a new context for the file. Any exception becomes a `LoadError` that quotes it.
    """

    def clips(self, context: ReadContext) -> Sequence[Clip]:
        """List the clips. One without a name is named by its index."""

    def nodes(self, context: ReadContext, clip: int, time: float) -> Sequence[Node]:
        """Return the root nodes as they are at a time, from 0 to the clip's duration.

        Parts are matched to those at rest by their paths. A mesh with the same faces as at rest
        needs only vertices, normals and a precision, and one that stays still is best reused.
        """


class AnimationPlayer:
    """Makes frames of an `Animation`. `flatten` turns root nodes into parts by their keys."""

    def __init__(
        self, context: ReadContext, animation: Animation, flatten: Flatten, rest: Frame
    ) -> None:
        self.path, self.rest, self.no_faces = str(context.path), rest, Mesh([], [])
        self._animation, self._flatten = animation, flatten
        root = context.root and context.root.absolute()  # the current folder may change
        self._arguments = context.path.absolute(), context.limits, root
        self._options, self._noted = context.options, set(context.notes)

    @lazy
    def clips(self) -> dict[str, Clip]:
        with self._reading("its clips") as context:
            clips = self._animation.clips(context)
        names = unique_names([clip.name or str(index) for index, clip in enumerate(clips)])
        return {name: replace(clip, name=name) for name, clip in zip(names, clips)}

    def frame(self, moment: Moment) -> Frame:
        name, time = moment
        index, time = list(self.clips).index(name), min(time, self.clips[name].duration)
        with self._reading(f"its clip {name!r} at {time:g} s") as context:
            parts = self._flatten(context, self._animation.nodes(context, index, time))
        losses = (text for text in context.notes if text in context._lossy - self._noted)
        notes = tuple(Note(self.path, f"in its clip {name!r}, {text}", True) for text in losses)
        return Frame(dict(self._with_meshes_of_rest(parts)), moment, notes)

    @contextmanager
    def _reading(self, subject: str) -> Iterator[ReadContext]:
        try:
            with np.errstate(all="ignore"):
                yield ReadContext(*self._arguments, options=self._options)
        except Exception as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            reason = f"{subject} cannot be read: {cause or type(error).__name__}"
            raise LoadError(self.path, reason) from error

    def _with_meshes_of_rest(
        self, parts: Mapping[Hashable, Part]
    ) -> Iterator[tuple[Hashable, Part]]:
        """Derive each mesh from the one at rest, so that it keeps its materials and its tree."""
        derived: dict[tuple[Mesh, Mesh], Mesh] = {}
        for key, part in parts.items():
            if (rest := self.rest.parts.get(key)) and rest.mesh is not part.mesh:
                if (pair := (rest.mesh, part.mesh)) not in derived:
                    derived[pair] = _deformed(*pair)
                part = replace(part, mesh=derived[pair])
            yield key, part


def _deformed(rest: Mesh, mesh: Mesh) -> Mesh:
    if len(mesh.vertices) != len(rest.vertices) or not np.array_equal(mesh.faces, rest.faces):
        return mesh
    if np.array_equal(mesh.vertices, rest.vertices, equal_nan=True):
        return rest
    return rest.with_vertices(mesh.vertices, normals=mesh.normals, precision=mesh.precision)
