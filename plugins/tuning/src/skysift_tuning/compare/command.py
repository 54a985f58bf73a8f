"""The `skysift compare` command."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from skysift.cli import RecipeArgument, SetOption, parse_settings, print_rows, say
from skysift_tuning.arguments import JsonOption, WorkersOption


def compare(
    recipe: RecipeArgument,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Values to try, such as model.use=lightgbm,svm. Repeatable."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="A folder for CSV, LaTeX and a plot, and to resume from."),
    ] = None,
    settings: SetOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank every combination of some recipe keys on identical folds, and say which differences are clear."""
    from skysift_tuning.compare.verb import FILES, rank_cells

    grid = {key: _listed(value) for key, value in parse_settings(vary).items()}
    board = rank_cells(recipe, output, grid, parse_settings(settings), workers)
    if as_json:
        summary = {"metric": board.metric, "protocol": board.protocol, "conclusion": board.conclusion}
        say(json.dumps(summary | {"cells": board.table().to_pylist()}, indent=2))
        return
    say(board.protocol)
    if resumed := sum(place.cell.resumed for place in board.places):
        say(f"Resumed: {resumed} of {len(board.study.cells)} cells were already fitted.")
    say()
    print_rows(*board.text())
    for cell in board.failed:
        say(f"Failed: {cell.name}: {cell.failure}")
    say(f"\n{board.conclusion}")
    say("The top score is the highest of several, so expect a little less on new stars.")
    if output:
        say(f"\nWrote {', '.join(FILES)} in {output}")


def _listed(value: Any) -> list[Any]:
    """Parse a TOML list, or else comma-separated values, each read as `--set` would read it."""
    if isinstance(value, str):
        value = _read(f"[{value}]")
    if isinstance(value, str):  # It was not valid TOML, as with unquoted names.
        return [_read(part) for part in value.strip("[]").split(",")]
    return value if isinstance(value, list) else [value]


def _read(text: str) -> Any:
    return parse_settings([f"value={text}"])["value"]
