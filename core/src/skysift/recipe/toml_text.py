"""Parses TOML that a user wrote, with a limit on how deeply it nests."""

import re
import tomllib
from typing import Any

from skysift.errors import InputError

# A recipe needs about five levels. The code that walks one is recursive.
MOST_LEVELS = 32
# Found before parsing, as tomllib's time and memory grow with the square of a key's length.
LONG_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*+[\w"'-]++[ \t]*+){100}""")


def parse_toml(text: str, place: str) -> dict[str, Any]:
    """As `tomllib.loads`, which raises a `ValueError` if the text is not TOML."""
    if LONG_DOTTED_KEY.search(text):
        raise _too_deep(place)
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise _too_deep(place) from None
    if nests_too_deeply(document, MOST_LEVELS):
        raise _too_deep(place)
    return document


def nests_too_deeply(document: Any, most_levels: int) -> bool:
    level = [document]
    for _ in range(most_levels):
        holders = (node for node in level if isinstance(node, dict | list))
        level = [inner for node in holders for inner in (node.values() if isinstance(node, dict) else node)]
    return bool(level)


def _too_deep(place: str) -> InputError:
    return InputError(f"{place}: tables or lists nest over {MOST_LEVELS} deep, the limit. Flatten them.")
