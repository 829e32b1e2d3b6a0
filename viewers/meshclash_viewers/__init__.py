"""The Open3D window of the meshclash editor, its screenshots and its demos.

`__init__.pyi` lists the public names, and each is imported on first use. Open3D is imported only
to draw, so `open_editor` works where it is not installed.
"""

import lazy_loader as _lazy_loader

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
