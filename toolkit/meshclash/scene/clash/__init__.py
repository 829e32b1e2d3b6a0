"""Finding and classifying the clashes between a scene's parts. Start with `search.py`."""
