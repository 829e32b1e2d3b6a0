"""The files behind an editor: reading them, watching them, and the dialogs that name them."""
