"""`predict`."""

from pathlib import Path
from typing import Annotated

import typer

from skysift.cli import (
    SchedulerOption,
    SetOption,
    WorkersOption,
    parse_settings,
    print_counts,
    print_notes,
    say,
)
from skysift_search.scan.summary import ScanSummary
from skysift_search.verbs import write_scores
from skysift_search.workers.choice import choose_executor


def predict(
    model: Annotated[Path, typer.Argument(help="A file from `skysift train`.")],
    inputs: Annotated[list[Path], typer.Argument(help="The pool: files, folders or patterns.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The table of scores to write.")],
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    settings: SetOption = None,
) -> None:
    """Score every star of a pool: one row for each input row, in order.

    If it is interrupted, the same command resumes it.
    """
    executor = choose_executor(workers, scheduler)
    print_scan(write_scores(model, inputs, output, executor, parse_settings(settings)))
    say(f"Wrote {output}")


def print_scan(pool: ScanSummary) -> None:
    print_notes(pool.notes)
    say(f"Pool: {pool.rows:,} rows, {pool.scored:,} scored, {pool.rows - pool.scored:,} not scored")
    if pool.resumed:
        say(f"Resumed: {pool.resumed:,} rows were kept from an interrupted scan")
    print_counts("Flags", pool.flags)
