"""What every reader builds on, the choice of a reader for a file, scene files and export.

The readers of the model formats are plugins. Ours are in `builtin/readers/`.
"""
