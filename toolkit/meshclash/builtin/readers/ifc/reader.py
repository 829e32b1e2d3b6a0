"""IFC. IfcOpenShell parses and tessellates it in a child process, since a file can crash it."""

import math
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from meshclash import Georeference, Material, Mesh, Scene
from meshclash.builtin.readers._ids import drop_repeated_ids
from meshclash.builtin.readers.ifc import worker
from meshclash.builtin.readers.ifc.records import (
    Begun,
    Element,
    Fault,
    Record,
    Shape,
    Survey,
    Triangles,
)
from meshclash.builtin.readers.ifc.source import read_text
from meshclash.plugins import (
    CrashError,
    Node,
    Patch,
    ReadContext,
    build_scene,
    run_isolated,
    thread_count,
    unit_factor,
)

_DEFAULT_CHORD_ERROR, _FINEST_CHORD_ERROR = 1e-3, 1e-6  # in metres
# The time limit for parsing, and for each element, is only there to end a hang.
_BASE_SECONDS, _SECONDS_PER_BYTE = 120.0, 2e-6
_MAX_CRASHES = 10  # each one costs another parsing of the file
_MAP_DISTANCE = 1e4  # in metres; a model this far from its origin is in a map's coordinates
_DISPLAY_UNITS = ("mm", "cm", "dm", "m", "km", "in", "ft", "yd")


def read(context: ReadContext) -> Scene:
    text = read_text(context)
    if find_spec("ifcopenshell") is None:  # only the child process imports it
        context.import_extra("ifcopenshell", "ifc")
    model = _Model(context, text)
    survey = model.survey
    for note in survey.losses:
        context.note(note, lossy=True)
    roots = _hierarchy([(element, model.node(element)) for element in survey.elements])
    for note in survey.notes:
        context.note(note)
    _note_repeated_ids(context, survey.elements)
    scene = build_scene(context, roots, "m", up="z", display_units=_symbol(survey.unit))
    scene.georeference = _georeference(model)
    return drop_repeated_ids(scene)


class _Model:
    """A file's survey, and the shapes and faults of its elements, by their numbers."""

    survey: Survey

    def __init__(self, context: ReadContext, text: str) -> None:
        chord_error = context.options.chord_error_in("m") or _DEFAULT_CHORD_ERROR
        if chord_error < _FINEST_CHORD_ERROR:
            raise ValueError("the chord error of an IFC file must be 0.001mm or more")
        self._context, self._arguments = context, (text, context.limits, chord_error)
        self._seconds = _BASE_SECONDS + _SECONDS_PER_BYTE * len(text)
        self._meshes: dict[bytes, Mesh] = {}
        self._materials: dict[object, Material] = {}
        self._faults: dict[int, str] = {}
        self._begun: list[int] = []
        self._face_count = 0
        self.shapes: dict[int, Shape] = {}
        context.progress("parsing")
        try:
            self._run(worker.read, thread_count())
        except CrashError:
            if not hasattr(self, "survey"):
                raise
            self._read_singly()

    def node(self, element: Element) -> Node:
        """Return an element's node. A lossy note names an element whose body is not whole."""
        shape, cause = self.shapes.get(element.number), self._faults.get(element.number)
        mesh = self._meshes[shape.digest] if shape else None
        subject = f"the {element.metadata['class']} {element.name!r}"
        if shape is None or mesh is None or not len(mesh.faces):
            cause = cause or "IfcOpenShell could not tessellate it"
            self._context.note(f"{subject} is missing: {cause}", lossy=True)
            return Node(element.name)
        if cause:
            self._context.note(f"{subject} may be incomplete: {cause}", lossy=True)
        return Node(element.name, shape.pose, mesh, metadata=element.metadata)

    def _read_singly(self) -> None:
        """Start again, one element at a time, and go on past each one that crashes."""
        self.shapes, self._face_count = {}, 0
        for _ in range(_MAX_CRASHES):
            done = set(self._begun)
            try:
                return self._run(worker.read_singly, done)
            except CrashError as error:
                if len(self._begun) == len(done):
                    raise
                self._faults[self._begun[-1]] = str(error)
        raise ValueError(f"IfcOpenShell crashed or hung on {_MAX_CRASHES} of its elements")

    def _run(self, function: Callable[..., Any], argument: object) -> None:
        arguments = *self._arguments, argument
        run_isolated(
            function, *arguments, library="IfcOpenShell", seconds=self._seconds, on_yield=self._take
        )

    def _take(self, record: Record) -> None:
        match record:
            case Survey():
                self.survey = record
            case Shape():
                self._add(record)
            case Fault(number, cause):
                self._faults.setdefault(number, cause)
            case Begun(number):
                self._begun.append(number)

    def _add(self, shape: Shape) -> None:
        if shape.triangles and shape.digest not in self._meshes:
            self._meshes[shape.digest] = self._mesh(shape.triangles)
        self._face_count += len(self._meshes[shape.digest].faces)
        self._context.limits.enforce("faces", self._face_count)
        self.shapes[shape.number] = shape._replace(triangles=None)
        self._context.progress("tessellating", len(self.shapes), len(self.survey.elements))

    def _mesh(self, triangles: Triangles) -> Mesh:
        for style in triangles.styles:
            if style not in self._materials:
                self._materials[style] = Material(name=style[0], color=style[1])
        return Patch(
            triangles.vertices,
            triangles.faces,
            materials=[self._materials[style] for style in triangles.styles],
            face_material=triangles.face_style if triangles.styles else None,
            precision=self.survey.precision,
        ).to_mesh()

    def distance_from_origin(self) -> float:
        """Return the median distance of the elements from the project's origin."""
        shapes = self.shapes.values()
        corners = [s.pose @ (*self._meshes[s.digest].bounds[0], 1) for s in shapes]
        return float(np.median([math.hypot(*each[:3]) for each in corners] or [0]))


def _note_repeated_ids(context: ReadContext, elements: list[Element]) -> None:
    ids = Counter(element.metadata.get("id") for element in elements)
    if repeated := [each for each, count in ids.items() if each and count > 1]:
        context.note(f"elements that share a GlobalId, such as {repeated[0]}, were given no id")


def _symbol(metres: float) -> str | None:
    sizes = ((unit, unit_factor(unit, "m")) for unit in _DISPLAY_UNITS)
    return next((unit for unit, size in sizes if math.isclose(size, metres, rel_tol=1e-4)), None)


def _georeference(model: _Model) -> Georeference | None:
    """Return the file's map conversion. Without one, far placements are map coordinates."""
    if model.survey.to_map is not None:
        return Georeference(model.survey.to_map, model.survey.map_name)
    return Georeference(np.eye(4)) if model.distance_from_origin() > _MAP_DISTANCE else None


def _hierarchy(nodes: list[tuple[Element, Node]]) -> list[Node]:
    """Put each element's node under its groups. A group has no matrix, so poses stay absolute."""
    groups: dict[tuple[str, ...], Node] = {(): Node()}
    for element, node in nodes:
        for depth, name in enumerate(element.groups):
            if (path := element.groups[: depth + 1]) not in groups:
                groups[path] = Node(name)
                groups[path[:-1]].children.append(groups[path])
        groups[element.groups].children.append(node)
    return groups[()].children
