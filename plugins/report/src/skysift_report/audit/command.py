"""The `skysift audit` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

import skysift
from skysift.cli import RecipeArgument, SetOption, parse_settings, print_rows, say

QUESTIONS = {
    "shortcut": "Can a circumstance alone predict the label? (0.5 is chance, 1 is always)",
    "labels": "Are there duplicates, or labels to doubt?",
    "protocol": "What would the papers' protocols have claimed? Never quote a LEAKY score.",
}
SHORTCUT_ADVICE = (
    "Unless that is physics which holds in your pool too, the classes were gathered differently and the\n"
    "score flatters the search. Draw the negatives with the positives' own cuts, and keep the circumstance,\n"
    "and anything made from it, out of the features."
)
SHOWN = 10


def audit(
    recipe: RecipeArgument,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Write the rows to check.")] = None,
    settings: SetOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Look for what would make a score too good: shortcuts, duplicates, wrong labels and leaky protocols."""
    table = skysift.audit(recipe, output, settings=parse_settings(settings))
    findings = [dict(zip(table.colnames, row, strict=True)) for row in table.as_array().tolist()]
    if as_json:
        say(json.dumps(findings, indent=2))
        return
    for check, question in QUESTIONS.items():
        rows = [[row["subject"], row["status"], row["finding"]] for row in findings if row["check"] == check]
        say(question)
        print_rows(["subject", "status", "finding"], rows)
        if check == "shortcut" and any(status == "warning" for _, status, _ in rows):
            say(SHORTCUT_ADVICE)
        say()
    if len(suspects := table.meta["suspects"]):
        say(f"{len(suspects):,} rows to check by hand{', beginning with' if len(suspects) > SHOWN else ''}:")
        shown = suspects["id", "star", "label", "predicted", "doubt", "flags"][:SHOWN]
        shown.round(3)
        print_rows(shown.colnames, shown.as_array().tolist())
    if output:
        say(f"\nWrote {output}")
    elif len(suspects) > SHOWN:
        say("Add -o FILE to write them all.")
