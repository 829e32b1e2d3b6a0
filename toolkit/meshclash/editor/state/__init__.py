"""The editor's document, the commands that change it, and their history."""
