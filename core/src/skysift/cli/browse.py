"""`list`, `describe` and `init`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import skysift
from skysift.cli.printing import print_rows, say
from skysift.plugins.describe import listing


def list_command(
    kind: Annotated[str | None, typer.Argument(help="Only this kind, such as model or recipe.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the installed components, recipes and commands, and any broken plugin."""
    rows, columns = listing(kind), ["kind", "name", "plugin", "summary"]
    if as_json:
        say(json.dumps(rows, indent=2))
    else:
        print_rows(columns, [[row[column] for column in columns] for row in rows])


def describe(name: Annotated[str, typer.Argument(help="A name from `skysift list`.")]) -> None:
    """Explain a component or recipe: its options, their defaults, and what to cite."""
    print(skysift.describe(name), end="")


def init(
    recipe: Annotated[str, typer.Argument(help="A name from `skysift list recipe`.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The file; by default, stdout.")
    ] = None,
) -> None:
    """Write a built-in recipe as a commented file to edit."""
    text = skysift.init(recipe, output)
    say(f"Wrote {output}. Name your files in it, then: skysift run {output} -o results" if output else text)
