"""STEP. The assembly is read here, and OpenCASCADE tessellates each body through cascadio.

OpenCASCADE can read an assembly too, but cascadio then merges a product's bodies, rounds the poses
to float32, follows no reference to another file, and does not say what it left out.
"""

import math
import os
import posixpath
from importlib.util import find_spec
from pathlib import Path

from meshclash import Scene
from meshclash.builtin.readers.step.assembly import Assembly
from meshclash.builtin.readers.step.entities import StepFile
from meshclash.builtin.readers.step.references import find
from meshclash.plugins import Node, ReadContext, build_scene, unit_factor

_UNITS = ("nm", "um", "mm", "cm", "dm", "m", "km", "thou", "in", "ft", "yd")


def read(context: ReadContext) -> Scene:
    file = StepFile(context.read())
    if find_spec("cascadio") is None:  # only the child process imports it, which saves a second
        context.import_extra("cascadio", "cad")
    assembly = _Files(context).assembly(file, "")
    roots = assembly.roots()
    if not any(root.mesh or root.children for root in roots):
        raise ValueError("; ".join(["it has no shape that can be read", *context.notes[:3]]))
    if len(roots) == 1 and roots[0].mesh and not roots[0].name:
        roots[0].name = "node 0"  # stored scene files and baselines know it by this name
    return build_scene(context, roots, "m", display_units=_symbol(assembly.unit()))


def _symbol(metres: float) -> str:
    """Return the unit that is nearest to this size. Some exporters round the size of an inch."""
    return min(_UNITS, key=lambda unit: abs(math.log(unit_factor(unit, "m") / metres)))


class _Files:
    """Reads the files that an assembly refers to, each once, and at any depth."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._roots: dict[str, list[Node]] = {}
        self._ancestors = [os.path.realpath(context.path)]

    def assembly(self, file: StepFile, name: str) -> Assembly:
        """`name` is the file's path from the model's folder, or empty for the model itself."""

        def note(text: str, *, lossy: bool = False) -> None:
            self._context.note(f"{name}: {text}" if name else text, lossy=lossy)

        def load(names: list[str], product: str) -> list[Node]:
            found = find(self._context, posixpath.dirname(name), names)
            try:
                return self._load(found)
            except _UnreadableError as error:
                note(f"{product!r} is missing: {error}", lossy=True)
                return []

        return Assembly(self._context, file, note, load)

    def _load(self, name: str) -> list[Node]:
        path = os.path.realpath(self._located(name))
        if path in self._ancestors:
            raise ValueError(
                f"it refers to {name!r}, but that makes a cycle: a model cannot contain itself"
            )
        if path not in self._roots:
            file = self._parsed(name)
            self._ancestors.append(path)
            self._context.limits.enforce("node_depth", len(self._ancestors))
            roots = self.assembly(file, name).roots()
            self._roots[self._ancestors.pop()] = [r for r in roots if r.mesh or r.children]
        if not self._roots[path]:
            raise _UnreadableError(f"it refers to {name!r}, but that has no shape")
        return self._roots[path]

    def _located(self, name: str) -> Path:
        try:
            return self._context.locate(name)
        except ValueError as error:
            raise _UnreadableError(f"it refers to {name!r}, but {error}") from None

    def _parsed(self, name: str) -> StepFile:
        try:
            content = self._context.read(name)
        except ValueError as error:
            raise _UnreadableError(str(error)) from None
        try:
            return StepFile(content)
        except ValueError as error:
            raise _UnreadableError(f"it refers to {name!r}, but {error}") from None


class _UnreadableError(Exception):
    """A file that an assembly refers to cannot be read. The rest of the assembly still is."""
