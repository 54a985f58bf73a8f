"""How to try a component that its defaults and the simulated stars do not serve."""

import tomllib
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from skysift import Component, Inputs, Names, installed


class Example(Component):
    """The keys that a component's optional classmethod `example(folder)` may return."""

    options: dict[str, Any] = Field(default_factory=dict)
    """The component's options."""
    inputs: Inputs = ()
    """For a source: small sample files."""
    ids: tuple[int | str | None, ...] = ()
    """For a source: the ids that `inputs` hold, in order."""
    after: tuple[str | dict[str, Any], ...] = ()
    """Feature steps that must come first, each a name or a table as in a recipe."""
    columns: Names = ()
    """Further columns for the simulated stars."""


def examples_in_recipes(kind: str, name: str) -> Iterator[Example]:
    """The component's options, and the steps before it, in each installed recipe that uses it."""
    for entry in installed().of_kind("recipe"):
        try:
            recipe = tomllib.loads(entry.load())
        except Exception:
            continue  # That recipe's own check reports it.
        steps = recipe.get("features", [])
        uses = [(step, steps[:at]) for at, step in enumerate(steps)]
        for table, after in uses if kind == "features" else [(recipe.get(kind), steps)]:
            if isinstance(table, dict) and table.get("use") == name:
                yield Example(options={key: table[key] for key in table if key != "use"}, after=after)
                break
