"""Writing a scene as a model. Each format has one file, and `formats.py` chooses among them."""
