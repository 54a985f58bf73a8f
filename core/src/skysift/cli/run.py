"""`run`."""

from pathlib import Path
from typing import Annotated

import typer

from skysift.cli import (
    RecipeArgument,
    SetOption,
    WorkersOption,
    parse_settings,
    print_rows,
    print_summary,
    say,
)
from skysift.cli.predict import print_scan
from skysift.local_executor import LocalExecutor
from skysift.recipe import load_recipe
from skysift.search import search


def run(
    recipe: RecipeArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")],
    workers: WorkersOption = 1,
    settings: SetOption = None,
) -> None:
    """Evaluate, train, score the pool, select candidates and report."""
    result = search(load_recipe(recipe, parse_settings(settings)), output, LocalExecutor(workers=workers))
    print_summary(result.model.summary())
    say()
    print_scan(result.pool)
    print_rows(
        result.candidates.column_names, [list(row.values()) for row in result.candidates[:10].to_pylist()]
    )
    say(f"\nWrote {output}")
