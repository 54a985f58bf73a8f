"""Reads a list of names as it is typed in a recipe or in the shell."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

# A comma inside brackets or parentheses does not end a name.
NAME = r"(?:\[[^\[\]]*\]|\([^()]*\)|[^,])+"
ABUNDANCE = r"\[[\w +]+/[\w +]+\]"


def as_names(value: Any) -> list[str]:
    """From a list, or from text such as `a,b,c` or `[a,b]`. A name such as `[Fe/H]` keeps its brackets."""
    if isinstance(value, str):
        names = re.findall(NAME, _without_list_brackets(value.strip()))
        return [re.sub(r"""^(['"])(.*)\1$""", r"\2", name.strip()) for name in names if name.strip()]
    if isinstance(value, Mapping):
        raise ValueError("give a list of names, not a table.")
    return [str(name) for name in (value if isinstance(value, Iterable) else [value])]


def _without_list_brackets(text: str) -> str:
    """The shell turns `["u","g"]` into `[u,g]`. A lone ratio in brackets is an abundance, not a list."""
    is_list = re.fullmatch(r"\[([^\[\]]|\[[^\[\]]*\])*\]", text) and not re.fullmatch(ABUNDANCE, text)
    return text[1:-1] if is_list else text
