"""The built-in overlays, one in each file."""

from meshclash.builtin.overlays.axes import AxisTriad
from meshclash.builtin.overlays.back_faces import BackFaces
from meshclash.builtin.overlays.contacts import ContactCurves
from meshclash.builtin.overlays.findings import Findings
from meshclash.builtin.overlays.focus import Focus
from meshclash.builtin.overlays.hits import Hits
from meshclash.builtin.overlays.hulls import Hulls
from meshclash.builtin.overlays.normals import Normals
from meshclash.builtin.overlays.outlines import Outlines
from meshclash.builtin.overlays.scale_bar import ScaleBar
from meshclash.builtin.overlays.tree import TreeBounds
from meshclash.builtin.overlays.wireframe import Wireframe

OVERLAYS = (
    Outlines(),
    Wireframe(),
    ContactCurves(),
    Findings(),
    Focus(),
    Hits(),
    Normals(),
    BackFaces(),
    TreeBounds(),
    Hulls(),
    AxisTriad(),
    ScaleBar(),
)
