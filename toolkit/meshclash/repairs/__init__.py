"""Mending the faults of a mesh that have one safe answer. Each kind of fault has one file."""
