"""Find rare stars in large surveys. Names load on first use, so that listing plugins stays quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skysift.errors import InputError, suggest
from skysift.hookspecs import Record, hookimpl

if TYPE_CHECKING:
    from skysift.public import *  # noqa: F403

__version__ = "0.1.0"
__all__ = ["InputError", "Record", "hookimpl", "suggest"]


def __getattr__(name: str) -> Any:
    if not name.startswith("_"):
        public = import_module("skysift.public")
        if name in public.__all__:
            return getattr(public, name)
        if verb := public.installed().python_verb(name):
            return verb
    raise AttributeError(f"module 'skysift' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *import_module("skysift.public").__all__])
