"""Reading models, and reading and writing scene files."""
