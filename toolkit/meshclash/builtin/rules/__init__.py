"""The built-in rules, one a file. They use only what any plugin can."""

from meshclash.builtin.rules.duplicate_face import DuplicateFace
from meshclash.builtin.rules.hairline_crack import HairlineCrack
from meshclash.builtin.rules.inconsistent_winding import InconsistentWinding
from meshclash.builtin.rules.non_finite_vertex import NonFiniteVertex
from meshclash.builtin.rules.nonmanifold_edge import NonmanifoldEdge
from meshclash.builtin.rules.open_boundary import OpenBoundary
from meshclash.builtin.rules.reader_note import ReaderNote
from meshclash.plugins import Rule

RULES: tuple[Rule, ...] = (
    NonFiniteVertex(),
    DuplicateFace(),
    InconsistentWinding(),
    OpenBoundary(),
    NonmanifoldEdge(),
    HairlineCrack(),
    ReaderNote(),
)
