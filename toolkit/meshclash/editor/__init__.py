"""The scene editor without its window, and all that its tools, overlays and demos are made of.

Importing this loads neither Numba nor trimesh.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from meshclash.editor.controls import Choice, Control, Slider, Switch
from meshclash.editor.events import Event, KeyEvent, PointerEvent, StartEvent
from meshclash.editor.overlay import Overlay, OverlayContext
from meshclash.editor.review.issues import Meeting, headline
from meshclash.editor.state.commands import (
    Add,
    Command,
    Move,
    Record,
    Remove,
    Say,
    Select,
    SetIgnored,
    SetVisible,
    Toggle,
)
from meshclash.editor.state.document import Document, Selection
from meshclash.editor.tool import Tool, ToolContext
from meshclash.editor.view.camera import Camera
from meshclash.editor.view.drawing import (
    Color,
    Colors,
    Drawing,
    Label,
    Lines,
    Points,
    Solid,
    Triangles,
    arrow,
    box_edges,
    circle,
    polyline,
)
from meshclash.editor.view.picking import Pick
from meshclash.editor.view.viewport import Stage
from meshclash.exports import on_first_use as _on_first_use
from meshclash.kernel.transforms import transformed

if _TYPE_CHECKING:
    from meshclash.editor.editor import Editor
    from meshclash.editor.view.creases import crease_edges, mesh_edges

_HOMES = {
    "Editor": "editor.editor",
    "crease_edges": "editor.view.creases",
    "mesh_edges": "editor.view.creases",
}

__all__ = [
    "Add",
    "Camera",
    "Choice",
    "Color",
    "Colors",
    "Command",
    "Control",
    "Document",
    "Drawing",
    "Editor",
    "Event",
    "KeyEvent",
    "Label",
    "Lines",
    "Meeting",
    "Move",
    "Overlay",
    "OverlayContext",
    "Pick",
    "PointerEvent",
    "Points",
    "Record",
    "Remove",
    "Say",
    "Select",
    "Selection",
    "SetIgnored",
    "SetVisible",
    "Slider",
    "Solid",
    "Stage",
    "StartEvent",
    "Switch",
    "Toggle",
    "Tool",
    "ToolContext",
    "Triangles",
    "arrow",
    "box_edges",
    "circle",
    "crease_edges",
    "headline",
    "mesh_edges",
    "polyline",
    "transformed",
]

if not _TYPE_CHECKING:  # a type checker should flag a misspelt name
    __getattr__ = _on_first_use(__name__, _HOMES)
