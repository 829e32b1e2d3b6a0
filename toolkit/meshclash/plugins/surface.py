"""The welded surface that rules inspect. It has its own module because it imports Numba."""

from meshclash.mesh.surface import Surface

__all__ = ["Surface"]
