"""`run`."""

from pathlib import Path
from typing import Annotated

import typer

from skysift import load_recipe
from skysift.cli import (
    RecipeArgument,
    SchedulerOption,
    SetOption,
    WorkersOption,
    parse_settings,
    print_summary,
    say,
)
from skysift_search.commands.predict import print_scan
from skysift_search.commands.select import print_selection
from skysift_search.run.search import run_search
from skysift_search.workers.choice import choose_executor


def run(
    recipe: RecipeArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")],
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
) -> None:
    """Evaluate, train, score the pool, select candidates and report."""
    result = run_search(
        load_recipe(recipe, parse_settings(settings)), output, choose_executor(workers, scheduler)
    )
    print_summary(result.model.summary())
    say()
    print_scan(result.pool)
    say()
    print_selection(result.selection)
    if result.failed_outputs:
        say(f"\nWrote {output}, but not: {', '.join(result.failed_outputs)}")
        raise typer.Exit(1)
    say(f"\nWrote {output}")
