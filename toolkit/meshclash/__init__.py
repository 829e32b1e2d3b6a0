"""Exact collision, picking and validation of 3D meshes.

`__init__.pyi` lists the public names. Each name imports its module on first use, so importing this
package loads neither Numba nor trimesh.
"""

import lazy_loader as _lazy_loader

__version__ = "1.1.0"

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
