"""How to try a component that its defaults and the simulated stars do not serve."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from skysift import Component, InputError, Inputs, Names, Payload, installed, validate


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
    source: str = ""
    """A source whose own example gives the simulated stars their payloads, such as light curves."""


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


def payloads_from(source: str, rows: int, folder: Path) -> dict[str, Payload]:
    """The payloads in a source's own example, repeated to fill this many rows."""
    declared = installed().find("source", source).load()
    example = validate(Example, declared.example(folder) if hasattr(declared, "example") else {}, "example")
    if not example.inputs:
        raise InputError(f"example.source: {source} has no example with inputs. Give it one.")
    stars = validate(declared, example.options, "options").read(example.inputs)
    return dict(stars.take(np.resize(np.flatnonzero(stars.usable), rows)).payloads)
