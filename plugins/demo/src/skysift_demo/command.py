"""`skysift demo`."""

from pathlib import Path
from typing import Annotated

import typer

import skysift
from skysift.cli import print_rows, print_summary, say


def demo(
    search: Annotated[str, typer.Argument(help="subdwarfs, barium or few-stars.")] = "subdwarfs",
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")] = Path(
        "skysift-demo"
    ),
) -> None:
    """Simulate a survey with rare stars planted in it, search it, and count how many were found."""
    say(f"Demo: the search {search} among SIMULATED stars. None of them is real.\n")
    candidates = skysift.demo(output, search)
    for number, found in enumerate(candidates.meta.get("rounds", ()), 1):
        say(f"Round {number}: {found} of the 20 stars that `skysift next` listed were planted ones.")
    print_summary(candidates.meta)
    columns = ["id", "ra", "dec", "score", "planted"]
    selection = candidates.meta["selection"]
    say("\n" + "\n".join([*selection["statement"], *(f"Caution: {one}" for one in selection["warnings"])]))
    say(f"\nThe top candidates, from a pool of {candidates.meta['pool']['rows']:,}:")
    print_rows(columns, candidates[columns][:10].as_array().tolist())
    found, planted = int(sum(candidates["planted"])), candidates.meta["planted"]
    say(f"\nFound {found} of the {planted} planted stars, in a list of {len(candidates)}.")
    if len(candidates):
        say(f"So its true purity is {found / len(candidates):.2f}, at completeness {found / planted:.2f}.")
    say(f"Wrote {output}: {', '.join(sorted(path.name for path in output.iterdir()))}")
