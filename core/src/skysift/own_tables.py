"""Recognises the tables that Skysift writes, by their columns or their provenance."""

import re
from collections.abc import Collection
from pathlib import Path

from skysift.tables import open_catalogues

SCORE_COLUMN = re.compile(
    r"id|ra|dec|flags|score|signature|class|probability(_.*)?|value(_low|_high)?", re.DOTALL
)
MRT_HEADING = re.compile(rb"Title: .*\sAuthors: Skysift\s", re.DOTALL)


def has_scores(path: Path, required: Collection[str], optional: Collection[str] = ()) -> bool:
    """Whether a table holds ids, scores and the `required` columns, and no column that a user added."""
    names = set(next(open_catalogues([path])).schema.names)
    return (
        names >= {"id", "flags", *required}
        and not names.isdisjoint({"score", "class", "value"})
        and all(map(SCORE_COLUMN.fullmatch, names - {*required, *optional}))
    )


def has_provenance(path: Path, key: str) -> bool:
    """Whether a table records this key. An MRT has room only for its authors, and a CSV for nothing."""
    with path.open("rb") as file:
        if MRT_HEADING.match(file.read(200)):
            return True
    return key in next(open_catalogues([path])).provenance
