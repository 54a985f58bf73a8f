"""`skysift next`."""

from pathlib import Path
from typing import Annotated

import typer

from skysift import load_recipe
from skysift.cli import RecipeArgument, SetOption, parse_settings, print_notes, print_rows, say
from skysift_few_stars.next_round import USUAL_ROUND, next_round


def next_command(
    recipe: RecipeArgument,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="A table to write them to.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many stars to list.")] = USUAL_ROUND,
    settings: SetOption = None,
) -> None:
    """Learn the known stars and the verdicts so far, and list the best stars still to be observed."""
    stars, summary = next_round(load_recipe(recipe, parse_settings(settings)), output, top)
    print_notes(summary["notes"])
    for warning in summary["warnings"]:
        say(f"Caution: {warning}")
    learned = f"{summary['positives']:,} known or confirmed, and {summary['rejected']:,} rejected"
    say(f"\nThe model {summary['model']} learned from {learned}. The next {len(stars):,}:\n")
    columns = [name for name in ("rank", "id", "ra", "dec") if name in stars.column_names]
    rows = ([*(star[name] for name in columns), f"{star['score']:.2f}"] for star in stars.to_pylist())
    print_rows([*columns, "score"], rows)
    if output:
        say(f"\nWrote {output}. Fill in its column confirmed, and add its rows to the file of data.verdicts.")
