"""The scene editor without its window, and the types that tools, overlays and demos are made of.

`__init__.pyi` lists the public names, and each is imported on first use. Only `Editor` and the
functions of meshes, such as `crease_edges` and `cross_section`, load Numba.
"""

import lazy_loader as _lazy_loader

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
