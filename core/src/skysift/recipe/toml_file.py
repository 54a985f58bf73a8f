"""A recipe as a TOML file."""

import re
from pathlib import Path
from typing import Any

import tomli_w

from skysift.contracts.options import RecipeText
from skysift.errors import InputError
from skysift.recipe.toml_text import parse_toml


def read_recipe_file(path: Path) -> dict[str, Any]:
    """Its keys as written. Any path among them is relative to the file's folder."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _anchored(parse_toml(text, str(path)), path.resolve().parent)
    except UnicodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else ""
        raise InputError(f"{path}: not TOML: {error}{line and f': {line:.100}'}\n{_cure(line)}") from None


def as_toml(document: dict[str, Any]) -> str:
    """The text of a recipe file. Keys whose value is None are left out, as TOML has no null."""
    return tomli_w.dumps(_without_nulls(document))


def _cure(line: str) -> str:
    if "\\" in line:
        return "Write a Windows path with forward slashes, or in 'single quotes'."
    if odd := re.search(r"[\xa0\u200b\u2018-\u201e\u2212]", line):
        return f"The line has a word processor's character, U+{ord(odd[0]):04X}. Type it again."
    return 'Write each key once, as key = "text", key = 0.8, key = true or key = ["a", "b"].'


def _anchored(node: Any, folder: Path) -> Any:
    if isinstance(node, dict):
        return {key: _anchored(value, folder) for key, value in node.items()}
    if isinstance(node, list):
        return [_anchored(value, folder) for value in node]
    if isinstance(node, str):
        node = RecipeText(node)
        node.folder = folder
    return node


def _without_nulls(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_nulls(value) for key, value in node.items() if value is not None}
    return [_without_nulls(value) for value in node] if isinstance(node, list) else node
