"""The clashes and findings of the scene that is being edited."""
