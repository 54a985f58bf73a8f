"""`inspect`, `evaluate` and `train`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import skysift
from skysift.cli.arguments import RecipeArgument, SetOption
from skysift.cli.printing import print_counts, print_notes, print_rows, print_summary, say
from skysift.recipe.settings import parse_settings


def inspect(
    inputs: Annotated[list[Path], typer.Argument(help="Files, folders or patterns.")],
    source: Annotated[
        str | None, typer.Option(help="The source; by default it is told from the file.")
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Write the rows as read.")] = None,
    settings: SetOption = None,
) -> None:
    """Show what is understood of some files: the columns matched, their ranges and the flags."""
    table = skysift.inspect(inputs, output, source=source, settings=parse_settings(settings))
    say(f"{len(table):,} rows, read by the source {table.meta['source']}")
    print_notes(table.meta["notes"])
    print_counts("Flags", table.meta["flags"])
    rows = []
    for column in table.itercols():
        if column.name != "flags":
            present = column.compressed() if hasattr(column, "mask") else column
            ends = present[[present.argmin(), present.argmax()]].tolist() if len(present) else ["", ""]
            rows.append([column.name, column.unit, len(table) - len(present), *ends])
    say()
    print_rows(["column", "unit", "missing", "lowest", "highest"], rows)


def evaluate(
    recipe: RecipeArgument,
    settings: SetOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a recipe on stars that its models never saw, with 95% intervals."""
    summary = skysift.train(recipe, settings=parse_settings(settings)).summary(with_metrics=True)
    if as_json:
        say(json.dumps(summary, indent=2))
    else:
        print_summary(summary)


def train(
    recipe: RecipeArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The model file to write.")],
    settings: SetOption = None,
) -> None:
    """Fit a recipe and save the model."""
    print_summary(skysift.train(recipe, output, settings=parse_settings(settings)).summary())
    say(f"\nWrote {output}")
