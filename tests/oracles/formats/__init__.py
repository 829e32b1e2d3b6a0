"""Sample files and reference loaders for the readers of single formats."""
