"""The `skysift tune` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

import skysift
from skysift.cli import RecipeArgument, SetOption, parse_settings, print_counts, print_rows, say
from skysift_tuning.arguments import JsonOption, WorkersOption
from skysift_tuning.keys import spelled


def tune(
    recipe: RecipeArgument,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The tuned recipe to write, and to resume from.")
    ] = None,
    trials: Annotated[int | None, typer.Option(help="The most settings to try; 30 by default.")] = None,
    seconds: Annotated[float | None, typer.Option(help="Stop searching after this long.")] = None,
    settings: SetOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search for the model's best options, then score them on stars that the search never saw."""
    table = skysift.tune(
        recipe, output, trials=trials, seconds=seconds, settings=parse_settings(settings), workers=workers
    )
    summary = {key: value for key, value in table.meta.items() if key != "recipe"}
    if as_json:
        say(json.dumps(summary, indent=2))
        return
    print_counts("Trials", summary["trials"])
    if summary["resumed"]:
        say(f"Resumed: {summary['resumed']} were already fitted.")
    if cause := next(filter(None, table["cause"]), ""):
        say(f"The first failure: {cause}")
    if summary["settings"]:
        say()
        print_rows(
            ["key", "best value"], [[key, spelled(value)] for key, value in summary["settings"].items()]
        )
    say(f"\n{summary['conclusion']}")
    say(f"\nWrote {output}" if output else "\nAdd -o FILE to write the tuned recipe.")
