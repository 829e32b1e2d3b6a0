from .showing import screenshot as screenshot
from .showing import show as show
from .system import ViewerError as ViewerError
from .workspace import Workspace as Workspace
from .workspace import open_editor as open_editor
