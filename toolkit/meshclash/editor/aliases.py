"""Other names of the editor's classes, which released programs import."""

from meshclash.editor.review.issues import PendingClash
from meshclash.editor.state.commands import AddPick, SetStatus
from meshclash.editor.view.viewport import Viewport

Meeting = PendingClash
Record = AddPick
Say = SetStatus
Stage = Viewport
