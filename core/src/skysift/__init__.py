"""Find rare stars in large surveys. The public names are in `__init__.pyi`; each loads on first use."""

from typing import Any

import lazy_loader

from skysift.plugins.registry import installed

__version__ = "0.1.0"

_public_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    return _public_name(name) if name in __all__ else installed().python_verb(name)
