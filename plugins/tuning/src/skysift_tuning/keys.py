"""Recipe keys and values as a study's tables give them, and as they are shown."""

import json
from collections.abc import Mapping
from typing import Any


def dotted(table: Mapping[str, Any], unless_has: str) -> dict[str, Any]:
    """Flatten nested TOML tables into dotted keys, such as `model.C`.

    A table that contains the key `unless_has` is treated as a value, and is not flattened.
    """
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and unless_has not in value:
            flat |= {f"{key}.{inner}": leaf for inner, leaf in dotted(value, unless_has).items()}
        else:
            flat[key] = value
    return flat


def spelled(value: Any) -> str:
    """A short label, such as `smote ratio=0.2`."""
    if isinstance(value, Mapping):
        return " ".join(
            spelled(one) if key == "use" else f"{key}={spelled(one)}" for key, one in value.items()
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelled, value))}]"
    return json.dumps(value) if isinstance(value, bool) else str(value)
