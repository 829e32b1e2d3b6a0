"""Compiles kernels before they are needed, by running each kind of query on a tiny input."""
