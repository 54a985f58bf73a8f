"""Descriptions of what is installed, generated from the records and the options models."""

import json
import re
import tomllib
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from skysift.plugins.registry import Entry, installed

if TYPE_CHECKING:
    from pydantic import BaseModel


def listing(kind: str | None = None) -> list[dict[str, Any]]:
    """A row for each thing installed, and one for each broken plugin. Imports no component."""
    registry = installed()
    rows = [
        (entry.name, entry.kind, entry.plugin, entry.record.summary, registry.problem(entry))
        for entry in registry.of_kind(kind)
    ]
    rows += [(plugin, "plugin", plugin, "Broken", cause) for plugin, cause in registry.broken.items()]
    return [
        {
            "name": name,
            "kind": kind,
            "plugin": plugin,
            "summary": f"{summary} (unavailable: {problem})" if problem else summary,
            "available": not problem,
        }
        for name, kind, plugin, summary, problem in rows
    ]


def describe(name: str) -> str:
    """What a component or recipe does, its options and its citation, as Markdown."""
    entries = [entry for entry in installed().entries if entry.is_called(name)]
    if not entries:
        raise installed().unknown(None, name)
    return "\n".join(describe_entry(installed().find(entry.kind, name)) for entry in entries)


def describe_entry(entry: Entry) -> str:
    parts = [f"### {entry.name}", f"{entry.record.summary}. Kind: {entry.kind}. Plugin: {entry.plugin}."]
    if entry.kind == "recipe":
        parts.append(f"```toml\n{entry.load()}```")
    elif entry.kind == "command":
        parts.append(f"See `skysift {entry.name} --help`.")
    else:
        component = entry.load()
        parts += [cleandoc(component.__doc__ or ""), describe_options(component)]
    if entry.record.citation:
        parts.append(f"Cite: {entry.record.citation}")
    return "\n\n".join(filter(None, parts)) + "\n"


def describe_options(options: "type[BaseModel]") -> str:
    """A Markdown list: each option, its default and its meaning."""
    return "\n".join(
        f"- `{name}`{f' = `{default}`' if default else ''}: {meaning}"
        for name, default, meaning in _options(options)
    )


def commented_recipe(name: str) -> str:
    """A built-in recipe's text, with each component's other options as comments under its `use`."""
    text, lines, kind = installed().find("recipe", name).load(), [], ""
    for block in re.split(r"(?m)^(?=\[)", text):
        if heading := re.match(r"\[+(\w+)\]+\n", block):
            kind = {"data": "source", "augment": "resampler"}.get(heading[1], heading[1])
            table = tomllib.loads(block[heading.end() :])
            if "use" in table:
                others = [
                    f"# {option} = {default or '...'}".ljust(32) + f"  # {meaning}\n"
                    for option, default, meaning in _options(installed().find(kind, table["use"]).load())
                    if not re.search(rf"(?m)^(# )?{option} =", block)
                ]
                block = block.rstrip() + "\n" + "".join(others) + "\n"
        lines.append(block)
    return "".join(lines).rstrip() + "\n"


def _options(options: "type[BaseModel]") -> list[tuple[str, str, str]]:
    from pydantic_core import to_jsonable_python

    rows = []
    for name, field in options.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        meaning = " ".join((field.description or "").split())
        if get_origin(field.annotation) is Literal:
            meaning += f" One of: {', '.join(map(str, get_args(field.annotation)))}."
        rows.append(
            (name, "" if default is None else json.dumps(to_jsonable_python(default)), meaning.strip())
        )
    return rows
