"""Cutting one body out of a STEP file, as a STEP file of its own.

OpenCASCADE gets each body alone. So each triangle's body is known, and a body that crashes
OpenCASCADE takes no other with it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.step.entities import STRING, Entity, StepFile
from meshclash.builtin.readers.step.placement import length_unit

FACES = ("ADVANCED_FACE", "FACE_SURFACE", "FACE")

# A body is moved by a multiple of this many metres, since the converter answers in float32.
_RECENTRING_GRID = 2.0
_SLIVER_WIDTH = 1e-8  # in metres
_NUMBER = rb"\s*+([-+]?+(?:\d++\.?+|\.\d)\d*+(?:[Ee](?:-\d++|\+?+0*\d\d?+))?+)\s*+"
_TRIPLE = re.compile(rb"\(%s,%s,%s\)" % (_NUMBER, _NUMBER, _NUMBER))
# OpenCASCADE silently puts a default in place of a point or a direction that it cannot parse.
_COORDINATES = re.compile(
    rb"\w++\s*+\(\s*+(?:%s|\$)\s*+,\s*+\(%s(?:,%s){1,2}\)\s*+\)\s*+" % (STRING, _NUMBER, _NUMBER)
)
_HEADER = b"""ISO-10303-21;
HEADER;
FILE_DESCRIPTION((''),'2;1');
FILE_NAME('','',(''),(''),'','','');
FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));
ENDSEC;
DATA;
"""
# The numbers in braces are offsets from the first number that the file does not use.
_PRODUCT = """#{0}=APPLICATION_CONTEXT('');
#{1}=PRODUCT_CONTEXT('',#{0},'mechanical');
#{2}=PRODUCT('body','body','',(#{1}));
#{3}=PRODUCT_DEFINITION_FORMATION('','',#{2});
#{4}=PRODUCT_DEFINITION_CONTEXT('part definition',#{0},'design');
#{5}=PRODUCT_DEFINITION('design','',#{3},#{4});
#{6}=PRODUCT_DEFINITION_SHAPE('','',#{5});
#{7}=SHAPE_DEFINITION_REPRESENTATION(#{6},#{shape});
#{8}=MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION('',({styles}),#{context});
#{shape}=SHAPE_REPRESENTATION('',(#{body}),#{context});
ENDSEC;
END-ISO-10303-21;
"""
# The unit is written afresh, because OpenCASCADE takes one that it cannot parse for millimetres.
_UNIT = """#{unit}=(CONVERSION_BASED_UNIT('unit',#{9})LENGTH_UNIT()NAMED_UNIT(#{10}));
#{9}=LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE({millimetres:.14E}),#{11});
#{10}=DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.);
#{11}=(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.));
"""
_ADDED_ENTITIES = 12


@dataclass(frozen=True)
class Excerpt:
    """A STEP file of one body."""

    content: bytes
    entities: set[int]
    """The numbers of the entities that define the body."""
    offset: Floats
    """What was subtracted from the body's points, in metres."""
    face_count: int
    shell_count: int
    count_slivers: Callable[[], int]
    """Counts the faces that have no width, and so rightly get no triangles."""
    damage: str
    """What is wrong with the entities that define the body's shape, if anything."""


class Excerpts:
    """Cuts the bodies out of one file."""

    def __init__(self, file: StepFile) -> None:
        self._file = file
        self._first_free = max(file.texts, default=0) + 1
        self._faces = set(file.numbers(*FACES))
        self._shells = set(file.numbers("CLOSED_SHELL"))
        self._round = set(file.numbers("CIRCLE", "ELLIPSE", "PARABOLA", "HYPERBOLA", "VERTEX_LOOP"))
        self._vertices = set(file.numbers("VERTEX_POINT"))
        self._points = set(file.numbers("CARTESIAN_POINT", "COORDINATES_LIST"))
        self._tuples = set(file.numbers("CARTESIAN_POINT", "DIRECTION"))
        # OpenCASCADE works out the curves in a surface's parameters where they are missing.
        self._optional = set(file.numbers("PCURVE", "UNCERTAINTY_MEASURE_WITH_UNIT"))
        self._styles = file.users("STYLED_ITEM", "OVER_RIDING_STYLED_ITEM")

    def cut(self, body: Entity, representation: Entity, unit: float) -> Excerpt:
        """Cut out a body with its context and colours. `unit` is its unit's size in metres."""
        file, shape = self._file, representation.number
        context = representation.part("REPRESENTATION").reference(2)
        numbers = file.closure([body.number, context], {shape})
        styles = sorted({s for each in (*numbers, shape) for s in self._styles.get(each, ())})
        offset = self._offset(numbers, unit)
        kept = (numbers | file.closure(styles, numbers | {shape})) & file.texts.keys()
        stated = length_unit(representation)
        kept -= {stated.number} if stated else set()
        lines = [b"#%d=%s;\n" % (each, self._moved(each, offset)) for each in sorted(kept)]
        product = (_UNIT + _PRODUCT if stated else _PRODUCT).format(
            *range(self._first_free, self._first_free + _ADDED_ENTITIES),
            styles=",".join(f"#{each}" for each in styles),
            unit=stated and stated.number,
            millimetres=unit * 1000,
            shape=shape,
            body=body.number,
            context=context,
        )
        return Excerpt(
            b"".join([_HEADER, *lines, product.encode()]),
            numbers,
            offset * unit,
            len(faces := numbers & self._faces),
            len(numbers & self._shells),
            lambda: sum(self._is_sliver(face, unit) for face in faces),
            self._damage(numbers) and self._damage(self._needed(body.number, context)),
        )

    def _needed(self, *roots: int) -> set[int]:
        return self._file.closure(roots, self._optional)

    def _damage(self, numbers: set[int]) -> str:
        texts = self._file.texts
        if missing := numbers.difference(texts):
            return f"#{min(missing)} is missing"
        malformed = [n for n in numbers & self._tuples if not _COORDINATES.fullmatch(texts[n])]
        return f"#{min(malformed)} is malformed" if malformed else ""

    def _is_sliver(self, face: int, unit: float) -> bool:
        """Tell whether a face's outline lies along one straight line."""
        outline = self._needed(*self._file.references(face)[:-1])  # the last is its surface
        points = self._coordinates(outline) * unit
        if len(points) < 2 or outline & self._round:
            return False
        spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        return bool(spreads[1] < _SLIVER_WIDTH)

    def _coordinates(self, numbers: set[int]) -> Floats:
        """Return the points in space among these entities, or else the origin."""
        texts = (self._file.texts[each] for each in numbers & self._points)
        return np.array([t for text in texts for t in _TRIPLE.findall(text)] or [(0, 0, 0)], float)

    def _offset(self, numbers: set[int], unit: float) -> Floats:
        """Return the point of the grid that is nearest to the body, in the file's unit."""
        file, grid = self._file, _RECENTRING_GRID / unit
        # The origin of a line or a plane can be far from the body, so vertices are preferred.
        corners = {n for vertex in numbers & self._vertices for n in file.references(vertex)}
        coordinates = self._coordinates(corners or numbers)
        centre = (coordinates.min(axis=0) + coordinates.max(axis=0)) / 2
        offset: Floats = np.rint(centre / grid) * grid
        return offset

    def _moved(self, number: int, offset: Floats) -> bytes:
        def moved(match: re.Match[bytes]) -> bytes:
            return b"(%.16E,%.16E,%.16E)" % tuple(np.array(match.groups(), np.float64) - offset)

        text = self._file.texts[number]
        return _TRIPLE.sub(moved, text) if number in self._points and any(offset) else text
