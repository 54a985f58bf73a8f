"""Overrides of recipe keys, as given with `--set key=value`."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from skysift.errors import InputError
from skysift_tables import MOST_TOML_LEVELS, as_names, parse_toml

Settings = Mapping[str, Any]
"""Dotted recipe keys and their values, such as `{"model.use": "svm", "features.0.pairs": "adjacent"}`."""


def parse_settings(assignments: Iterable[str] | None) -> dict[str, Any]:
    """Read each `key=value` as a TOML value, else as a string."""
    settings = {}
    for assignment in assignments or ():
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"--set {assignment}: write it as key=value, such as model.use=svm.")
        try:
            settings[key] = parse_toml(f"value = {text}", f"--set {key:.60}")["value"]
        except ValueError:
            settings[key] = text
    return settings


def override(
    document: Mapping[str, Any], settings: Settings, lasting: Collection[str] = ()
) -> dict[str, Any]:
    """A copy with the settings applied. Changing a `use` drops its table's keys, except the `lasting`."""
    changed = dict(document)
    # Each `use` goes first, so that it cannot drop an option given beside it.
    for key in sorted(settings, key=lambda key: (key.count("."), not key.endswith(".use"))):
        if key.count(".") >= MOST_TOML_LEVELS:
            raise InputError(f"{key:.60}...: a key has at most {MOST_TOML_LEVELS} parts. Check its spelling.")
        changed = _assign(changed, key.split("."), settings[key], key, lasting)
    return changed


def _assign(node: Any, path: list[str], value: Any, key: str, lasting: Collection[str]) -> Any:
    if not path:
        return value
    head, *rest = path
    if _holds_names(node, path, key):
        node = {name: name for name in as_names(node)}
    if isinstance(node, list):
        if not head.isdigit() or int(head) > len(node):
            raise InputError(f"{key}: that is a list. In place of {head!r} give a place, 0 to {len(node)}.")
        at = int(head)
        inner = node[at] if at < len(node) else {}
        return [*node[:at], _assign(inner, rest, value, key, lasting), *node[at + 1 :]]
    if isinstance(node, str):
        node = {"use": node}
    if not isinstance(node, Mapping):
        raise InputError(f"{key}: {head!r} is not inside a table. Check the key's spelling.")
    if head == "use" and str(node.get("use", value)).casefold() != str(value).casefold():
        table = key.removesuffix("use")
        node = {name: old for name, old in node.items() if table + name in lasting}
    return {**node, head: _assign(node.get(head, {}), rest, value, key, lasting)}


def _holds_names(node: Any, path: list[str], key: str) -> bool:
    """Whether `key` renames one of an option's names, as `pool.columns.u` does beside `pool.columns=u,g`."""
    *above, head = key.split(".")
    if len(path) > 1 or len(above) != 2 or above[1].isdigit() or head.isdigit():
        return False
    return isinstance(node, str) or (isinstance(node, list) and all(isinstance(one, str) for one in node))
