"""The Open3D window of the meshclash editor, its screenshots and its demos.

Open3D is imported only to draw, so `open_editor` works where it is not installed.
"""

from meshclash_viewers.showing import screenshot, show
from meshclash_viewers.system import ViewerError
from meshclash_viewers.workspace import Workspace, open_editor

__all__ = ["ViewerError", "Workspace", "open_editor", "screenshot", "show"]
