"""The protocols of overlays and tools, which the editor defines because it calls them."""

from meshclash.editor.overlay import Overlay, OverlayContext
from meshclash.editor.tool import Tool, ToolContext

__all__ = ["Overlay", "OverlayContext", "Tool", "ToolContext"]
