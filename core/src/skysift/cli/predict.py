"""`predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skysift.cli import SchedulerOption, SetOption, WorkersOption, parse_settings, print_counts, say
from skysift.cli.printing import print_notes
from skysift.whole_files import check_output
from skysift.workers import started_early

if TYPE_CHECKING:
    from skysift.scan import ScanSummary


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
    check_output(output, [model])
    with started_early((workers or 1) - 1):
        # Imported only now, side by side with the workers.
        from skysift.executors import choose_executor
        from skysift.options import as_inputs
        from skysift.scan import scan
        from skysift.trained import load

        executor = choose_executor(workers, scheduler)
        trained = load(model).for_pool(parse_settings(settings))
        print_scan(scan(trained, as_inputs(inputs), output, executor))
    say(f"Wrote {output}")


def print_scan(pool: "ScanSummary") -> None:
    print_notes(pool.notes)
    say(f"Pool: {pool.rows:,} rows, {pool.scored:,} scored, {pool.rows - pool.scored:,} not scored")
    if pool.resumed:
        say(f"Resumed: {pool.resumed:,} rows were kept from an interrupted scan")
    print_counts("Flags", pool.flags)
