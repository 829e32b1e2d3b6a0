"""The built-in rules, one in each file. They use only what any plugin can."""

from meshclash.builtin.rules.collider_convex import ColliderConvex
from meshclash.builtin.rules.collider_fit import ColliderFit
from meshclash.builtin.rules.degenerate_face import DegenerateFace
from meshclash.builtin.rules.duplicate_face import DuplicateFace
from meshclash.builtin.rules.floating_debris import FloatingDebris
from meshclash.builtin.rules.hairline_crack import HairlineCrack
from meshclash.builtin.rules.hidden_shell import HiddenShell
from meshclash.builtin.rules.inconsistent_winding import InconsistentWinding
from meshclash.builtin.rules.inside_out import InsideOut
from meshclash.builtin.rules.mirrored_transform import MirroredTransform
from meshclash.builtin.rules.missing_texture import MissingTexture
from meshclash.builtin.rules.non_finite_vertex import NonFiniteVertex
from meshclash.builtin.rules.nonmanifold_edge import NonmanifoldEdge
from meshclash.builtin.rules.nonmanifold_vertex import NonmanifoldVertex
from meshclash.builtin.rules.normal_mismatch import NormalMismatch
from meshclash.builtin.rules.open_boundary import OpenBoundary
from meshclash.builtin.rules.part_clash import PartClash
from meshclash.builtin.rules.reader_note import ReaderNote
from meshclash.builtin.rules.self_intersection import SelfIntersection
from meshclash.builtin.rules.size import Size
from meshclash.builtin.rules.sliver_face import SliverFace
from meshclash.builtin.rules.t_junction import TJunction
from meshclash.builtin.rules.thin_wall import ThinWall
from meshclash.builtin.rules.triangle_budget import TriangleBudget
from meshclash.builtin.rules.uv_degenerate import UVDegenerate
from meshclash.builtin.rules.uv_overlap import UVOverlap
from meshclash.builtin.rules.visible_hole import VisibleHole
from meshclash.builtin.rules.z_fighting import ZFighting
from meshclash.plugins import Rule

RULES: tuple[Rule, ...] = (
    NonFiniteVertex(),
    SelfIntersection(),
    DegenerateFace(),
    DuplicateFace(),
    InconsistentWinding(),
    OpenBoundary(),
    VisibleHole(),
    NonmanifoldEdge(),
    HairlineCrack(),
    NonmanifoldVertex(),
    InsideOut(),
    SliverFace(),
    TJunction(),
    FloatingDebris(),
    HiddenShell(),
    ThinWall(),
    ZFighting(),
    NormalMismatch(),
    UVOverlap(),
    UVDegenerate(),
    MissingTexture(),
    MirroredTransform(),
    TriangleBudget(),
    Size(),
    PartClash(),
    ColliderConvex(),
    ColliderFit(),
    ReaderNote(),
)
