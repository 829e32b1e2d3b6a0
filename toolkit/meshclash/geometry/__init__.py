"""Closest points and intersections of primitives, one or a stack at a time, in 2D and 3D.

Queries are named `closest_on_X`, or `X_Y` with the simpler shape first. `__init__.pyi` lists them
and their result types. Each is imported on first use, because the mesh queries import this folder's
compiled helpers and need none of the public queries.
"""

import lazy_loader as _lazy_loader

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
