"""`select`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from skysift.cli import SetOption, parse_settings, print_rows, say
from skysift_search.candidates.from_file import select_from_scores
from skysift_search.candidates.selection import Selection, outside_path

SHOWN = (
    "rank",
    "id",
    "ra",
    "dec",
    "class",
    "value",
    "score",
    "pool_probability",
    "q_value",
    "status",
    "driven_by",
)


def select(
    model: Annotated[Path, typer.Argument(help="A file from `skysift train`.")],
    scores: Annotated[Path, typer.Argument(help="A table from `skysift predict`.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The table of candidates to write.")],
    purity: Annotated[float | None, typer.Option(help="The purity to reach, such as 0.8.")] = None,
    top: Annotated[int | None, typer.Option(help="Or how many stars to list.")] = None,
    prevalence: Annotated[float | None, typer.Option(help="The pool's share of positives, if known.")] = None,
    known: Annotated[list[Path] | None, typer.Option(help="Objects already known. Repeatable.")] = None,
    follow_up: Annotated[Path | None, typer.Option(help="Verdicts on a random part of the list.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    settings: SetOption = None,
) -> None:
    """Choose candidates from a pool's scores, and say what is known of their purity."""
    options = {"purity": purity, "top": top, "prevalence": prevalence, "known": known, "follow_up": follow_up}
    selection = select_from_scores(model, scores, output, parse_settings(settings), options)
    if as_json:
        print(json.dumps(selection.document(), indent=2))
    else:
        print_selection(selection)
        say(f"\nWrote {output}" + (f" and {outside_path(output)}" if len(selection.outside) else ""))


def print_selection(selection: Selection) -> None:
    for sentence in selection.statement:
        say(sentence)
    for sentence in selection.warnings:
        say(f"Caution: {sentence}")
    best = selection.candidates[:10]
    columns = [name for name in SHOWN if name in best.column_names and best[name].null_count < len(best)]
    if columns:
        say()
        print_rows(columns, [[_short(name, row[name]) for name in columns] for row in best.to_pylist()])


def _short(name: str, value: object) -> object:
    return f"{value:.3f}" if name in ("score", "pool_probability", "q_value") and value is not None else value
