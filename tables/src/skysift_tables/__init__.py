"""Reads, writes and matches astronomical tables. The public names are in `__init__.pyi`.

Inside, a table is an Arrow table whose fields carry units, UCDs and descriptions. Each name is imported on
first use, so that `InputError` can be had without NumPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
