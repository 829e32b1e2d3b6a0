"""Read a path from a CSV file, which has a row for each waypoint and a column for each joint."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshclash.errors import ArgumentError, LoadError, MeshclashError
from meshclash.files.joint_values import free_joint, parse_joint_value
from meshclash.files.text import decode_text
from meshclash.files.units import unit_in
from meshclash.kernel.arrays import Floats
from meshclash.motion.joint import Joint
from meshclash.plugins.text import pluralize
from meshclash.scene.note import Note
from meshclash.scene.scene import Scene
from meshclash.validation.motion.joint_path import JointPath

_MAX_BYTES = 2**26
_TIME_TITLES = ("time", "t", "time_from_start", "timestamp")
_SECONDS = {"": 1.0, "s": 1.0, "sec": 1.0, "ms": 1e-3}
_COMMENT = re.compile(r"#+(\s|$)")  # A spreadsheet writes an error as #DIV/0!, with no space.
_DECIMAL_COMMA = re.compile(r"^([-+]?\d*),(?=\d[^.,]*$)")
_TITLE_WITH_UNIT = re.compile(r"(.+)[(\[]([^()\[\]]*)[)\]]")


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _Column(NamedTuple):
    place: int
    title: str
    unit: str = ""
    joint: Joint | None = None  # `None` for the time


def read_waypoints(file: str, scene: Scene, held: Mapping[str, float]) -> JointPath:
    """Read a path. Joints without a column take their value in `held`, or else stay as they are.

    The path's scene has a note for whatever was assumed.
    """
    try:
        with Path(file).open("rb") as stream:
            content = stream.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise ValueError(f"it is larger than {_MAX_BYTES >> 20} MB, the limit for a path")
        return _parse(file, decode_text(content), scene, held)
    except OSError as error:
        raise LoadError(file, error.strerror or str(error)) from None
    except (ValueError, csv.Error, MeshclashError) as error:
        raise LoadError(file, str(error)) from None


def _parse(file: str, text: str, scene: Scene, held: Mapping[str, float]) -> JointPath:
    header, rows = _split(text, scene)
    if not rows:
        raise ValueError("it has no rows of numbers")
    notes: list[str] = []
    if header:
        columns, width = _named_columns(header, scene, notes), len(header.cells)
        expected = f"the header on line {header.line} has {width}"
    else:
        columns = [_Column(i, j.name, joint=j) for i, j in enumerate(scene.joints.values())]
        width = len(columns)
        expected = f"the joints are {', '.join(scene.joints)}; a header can name the columns"
    for line, cells in rows:
        if len(cells) != width:
            raise ValueError(f"line {line} has {pluralize(len(cells), 'column')}, but {expected}")
    rows = rows * 2 if len(rows) == 1 else rows
    values = {c.joint.name: _values(c, rows, scene) for c in columns if c.joint}
    seconds = next((_values(c, rows, scene) for c in columns if not c.joint), None)
    if both := [name for name in held if name in values]:
        raise ValueError(f"it has a column for {both[0]!r}, which --joint sets too")
    if left := [name for name in scene.joints if name not in values and name not in held]:
        notes.append(f"joints without a column stay as they are: {', '.join(left)}")
    notes += _wrapped_turns(values, rows, scene)
    filled = [values.get(name, held.get(name, j.value)) for name, j in scene.joints.items()]
    scene = scene.copy()
    scene.notes += tuple(Note(file, message) for message in notes)
    return JointPath(scene, np.column_stack(np.broadcast_arrays(*filled)), file, seconds)


def _split(text: str, scene: Scene) -> tuple[_Row | None, list[_Row]]:
    """Return the header, if there is one, and the rows of values. A title is skipped."""
    rows, names = _rows(text), {name.casefold() for name in scene.all_joints}
    header = None
    for row in takewhile(lambda row: not all(map(_is_number, row.cells)), rows):
        if any(_title(cell.lstrip("# "))[0].casefold() in names for cell in row.cells):
            header = row
    first = header.line + 1 if header else 0
    rows = [row for row in rows if row.line >= first and not _COMMENT.match(row.cells[0])]
    if header and header.cells[0].startswith("#"):  # NumPy writes its header as a comment.
        cells = [header.cells[0].lstrip("# "), *header.cells[1:]]
        header = header._replace(cells=list(filter(None, cells)))
    elif not header and rows and not any(map(_is_number, rows[0].cells)):
        header = rows.pop(0)
    return header, rows


def _rows(text: str) -> list[_Row]:
    """Split the lines that are not empty, at the delimiter that the last row of values has."""
    if "\0" in text:
        raise ValueError("it is not a text file; save it as CSV")
    lines = text.replace("\N{MINUS SIGN}", "-").splitlines()
    last = next((line for line in reversed(lines) if line.strip() and not _COMMENT.match(line)), "")
    delimiter = next((each for each in ";\t," if each in last), ",")
    if delimiter not in last and len(words := last.split()) > 1 and all(map(_is_number, words)):
        lines, delimiter = [" ".join(line.split()) for line in lines], " "
    rows, reader = [], csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [_DECIMAL_COMMA.sub(r"\1.", cell.strip()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(_Row(reader.line_num, cells))
    return rows


def _is_number(cell: str) -> bool:
    return unit_in(cell) is not None


def _title(cell: str) -> tuple[str, str]:
    """Split a title such as "elbow (deg)" into its name and its unit."""
    match = _TITLE_WITH_UNIT.fullmatch(cell)
    return (match[1].strip(), match[2].strip()) if match else (cell, "")


def _named_columns(header: _Row, scene: Scene, notes: list[str]) -> list[_Column]:
    joints = scene.all_joints
    spellings = {name.casefold(): name for name in joints}
    columns: dict[str | None, _Column] = {}
    for index, cell in enumerate(header.cells):
        name, unit = (cell, "") if cell in joints else _title(cell)
        name = name if name in joints else spellings.get(name.casefold(), name)
        if index == 0 and not cell:  # pandas writes its row numbers there
            continue
        if name in joints and (leader := joints[name].mimic):
            notes.append(f"the column {cell!r} was left out, because that joint mimics {leader!r}")
            continue
        is_time = name not in joints and name.casefold() in _TIME_TITLES
        try:
            column = _Column(index, cell, unit, None if is_time else free_joint(scene, name))
        except MeshclashError as error:
            raise ValueError(f"line {header.line}, column {index + 1}: {error}") from None
        if columns.setdefault(None if is_time else name, column) is not column:
            raise ValueError(f"line {header.line} has two columns for {name!r}")
    if not any(columns):
        raise ValueError(f"its header on line {header.line} names no joint that moves on its own")
    return list(columns.values())


def _values(column: _Column, rows: Sequence[_Row], scene: Scene) -> Floats:
    values = []
    for line, cells in rows:
        cell = cells[column.place]
        try:
            if not column.joint:
                values.append(_parse_time(cell, column.unit))
            else:
                text = cell + column.unit if unit_in(cell) == "" else cell
                values.append(parse_joint_value(text, column.joint, scene))
        except MeshclashError as error:
            raise ValueError(f"line {line}, column {column.title!r}: {error}") from None
    if not column.joint and len(backwards := np.flatnonzero(np.diff(values) < 0)):
        raise ValueError(f"line {rows[backwards[0] + 1].line}: the time goes backwards")
    return np.array(values)


def _parse_time(cell: str, unit: str) -> float:
    if unit not in _SECONDS:
        raise ArgumentError(f"a time is in s or ms, not {unit!r}")
    if unit_in(cell) != "" or not math.isfinite(float(cell)):
        raise ArgumentError(f"{cell!r} is not a number")
    return float(cell) * _SECONDS[unit]


def _wrapped_turns(values: Mapping[str, Floats], rows: Sequence[_Row], scene: Scene) -> list[str]:
    """Note where a continuous joint turns the long way round, as a controller might not."""
    return [
        f"{name!r} turns by more than half a turn after line {rows[jumps[0]].line}, "
        "and is checked the long way round"
        for name, column in values.items()
        if scene.joints[name].kind == "continuous"
        and len(jumps := np.flatnonzero(np.abs(np.diff(column)) > math.pi))
    ]
