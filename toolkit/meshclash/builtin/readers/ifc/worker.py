"""The functions that run in the child process. Only they import IfcOpenShell."""

from collections.abc import Collection, Generator

from meshclash import Limits
from meshclash.builtin.readers.ifc.records import Begun, Record


def read(
    text: str, limits: Limits, chord_error: float, threads: int
) -> Generator[Record, None, None]:
    """Yield the survey, and then the elements' shapes and faults in any order."""
    from meshclash.builtin.readers.ifc.file import IfcFile

    file = IfcFile(text, limits, chord_error)
    yield file.survey
    yield from file.faults
    yield from file.tessellate_all(threads)


def read_singly(
    text: str, limits: Limits, chord_error: float, done: Collection[int]
) -> Generator[Record, None, None]:
    """Tessellate the elements that are not `done`, one at a time, to find those that crash."""
    from meshclash.builtin.readers.ifc.file import IfcFile

    file = IfcFile(text, limits, chord_error)
    yield from file.faults
    for number in file.bodies:
        if number not in done:
            yield Begun(number)
            yield from file.tessellate(number)
