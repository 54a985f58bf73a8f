"""Results on stdout, as plain text: nothing in a user's file is taken for markup or a terminal code."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

MOST_NOTES, LONGEST_NOTE = 10, 1000


def say(line: str = "") -> None:
    """Print a line, with any terminal control characters replaced."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", line))


def print_rows(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns that are never cut or wrapped, so an id can be copied whole."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def print_notes(notes: Sequence[str]) -> None:
    """The first few, cut short where a wide table would fill the screen."""
    for note in notes[:MOST_NOTES]:
        say(note if len(note) <= LONGEST_NOTE else f"{note[:LONGEST_NOTE]} ...")


def print_counts(heading: str, counts: Mapping[str, int]) -> None:
    """One line of named counts, or nothing if there are none."""
    if counts:
        say(f"{heading}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))


def print_summary(summary: Mapping[str, Any]) -> None:
    """A trained model's summary: what was read, then how well it does."""
    print_notes(summary["notes"])
    say(
        f"Labelled: {summary['used']:,} of {summary['rows']:,} rows used, {summary['stars']:,} distinct stars"
    )
    print_counts("Classes", summary["classes"])
    print_counts("Flags", summary["flags"])
    for remark in summary.get("remarks", ()):
        say(remark)
    for name, value in summary.get("graph", {}).items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            print_rows([*value[0]], [list(row.values()) for row in value])
        else:
            say(f"Graph {name.replace('_', ' ')}: {_cell(value)}")
    if not summary["metrics"]:
        return say("\nThere are too few known stars to test the model on.")
    mix = ", at the labelled stars' mix of classes" if summary["classes"] else ""
    if summary["background"]:
        say(f"\nHow unseen known stars rank against the background ({summary['protocol']}).")
        say("These compare models. They are no purity, as real stars in the background count as errors:")
    else:
        say(f"\nOn unseen stars ({summary['protocol']}){mix}:")
    print_rows(
        ["metric", "value", "95% interval"],
        [
            [name, f"{row['value']:.4f}", f"{row['low']:.4f} to {row['high']:.4f}"]
            for name, row in summary["metrics"].items()
        ],
    )


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.8g}" if isinstance(value, float) else str(value)
