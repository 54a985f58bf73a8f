"""Parses TOML that a user wrote, with a limit on how deeply it nests."""

import re
import tomllib
from pathlib import Path
from typing import Any

from skysift_tables.errors import InputError

MOST_TOML_LEVELS = 32
"""How deeply TOML may nest. A recipe needs about five levels, and the code that walks one is recursive."""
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
    if nests_too_deeply(document, MOST_TOML_LEVELS):
        raise _too_deep(place)
    return document


def nests_too_deeply(document: Any, most_levels: int) -> bool:
    """Whether dicts and lists lie inside one another more than `most_levels` deep."""
    level = [document]
    for _ in range(most_levels):
        holders = (node for node in level if isinstance(node, dict | list))
        level = [inner for node in holders for inner in (node.values() if isinstance(node, dict) else node)]
    return bool(level)


def _too_deep(place: str) -> InputError:
    return InputError(f"{place}: tables or lists nest over {MOST_TOML_LEVELS} deep, the limit. Flatten them.")


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file. An error quotes the line, and says how to write it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return parse_toml(text, str(path))
    except UnicodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else ""
        raise InputError(f"{path}: not TOML: {error}{line and f': {line:.100}'}\n{_cure(line)}") from None


def _cure(line: str) -> str:
    if "\\" in line:
        return "Write a Windows path with forward slashes, or in 'single quotes'."
    if odd := re.search(r"[\xa0\u200b\u2018-\u201e\u2212]", line):
        return f"The line has a word processor's character, U+{ord(odd[0]):04X}. Type it again."
    return 'Write each key once, as key = "text", key = 0.8, key = true or key = ["a", "b"].'
