"""A recipe as a TOML file."""

from pathlib import Path
from typing import Any

import tomli_w

from skysift.contracts.options import RecipeText
from skysift_tables import read_toml


def read_recipe_file(path: Path) -> dict[str, Any]:
    """Its keys as written. Any path among them is relative to the file's folder."""
    return _anchored(read_toml(path), path.resolve().parent)


def as_toml(document: dict[str, Any]) -> str:
    """The text of a recipe file. Keys whose value is None are left out, as TOML has no null."""
    return tomli_w.dumps(_without_nulls(document))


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
