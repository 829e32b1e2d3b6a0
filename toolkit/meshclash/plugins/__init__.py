"""What a plugin implements and returns, and how plugins are found.

`__init__.pyi` lists the public names. Each name imports its module on first use, so listing the
rules does not load Numba.
"""

import lazy_loader as _lazy_loader

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
