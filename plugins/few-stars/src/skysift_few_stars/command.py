"""`skysift next`."""

from pathlib import Path
from typing import Annotated

import typer

from skysift.cli import RecipeArgument, SetOption, parse_settings, print_notes, print_rows, say
from skysift_few_stars.next_round import USUAL_ROUND, next_stars


def next_command(
    recipe: RecipeArgument,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="A table to write them to.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many stars to list.")] = USUAL_ROUND,
    settings: SetOption = None,
) -> None:
    """Learn the known stars and the verdicts so far, and list the best stars still to be observed."""
    stars = next_stars(recipe, output, top=top, settings=parse_settings(settings))
    summary = stars.meta
    print_notes(summary["notes"])
    for warning in summary["warnings"]:
        say(f"Caution: {warning}")
    learned = f"{summary['positives']:,} known or confirmed, and {summary['rejected']:,} rejected"
    say(f"\nThe model {summary['model']} learned from {learned}. The next {len(stars):,}:\n")
    stars["score"] = stars["score"].round(2)
    columns = [name for name in ("rank", "id", "ra", "dec", "score") if name in stars.colnames]
    print_rows(columns, zip(*(stars[name].tolist() for name in columns), strict=True))
    if output:
        say(f"\nWrote {output}. Fill in its column confirmed, and add its rows to the file of data.verdicts.")
