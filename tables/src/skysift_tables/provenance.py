"""Records the inputs of a result, and recognises the tables that Skysift wrote by their provenance."""

import re
from collections.abc import Sequence
from pathlib import Path

from skysift_tables.files.inputs import Input, name_of
from skysift_tables.files.output_kinds import checksum
from skysift_tables.opening import open_catalogues

MOST_HASHED_FILES = 100
MRT_HEADING = re.compile(rb"Title: .*\sAuthors: Skysift\s", re.DOTALL)


def has_provenance(path: Path, key: str) -> bool:
    """Whether the provenance that Skysift stored in a table file contains `key`.

    An MRT stores none, so it passes if it names Skysift as its author. A CSV never passes.
    """
    with path.open("rb") as file:
        if MRT_HEADING.match(file.read(200)):
            return True
    return key in next(open_catalogues([path])).provenance


def describe_inputs(inputs: Sequence[Input]) -> list[dict[str, str]]:
    """Return the `name` of each of the first 100 inputs and, for a file, its `sha256`."""
    described = []
    for one in inputs[:MOST_HASHED_FILES]:
        described.append({"name": name_of(one)})
        if isinstance(one, Path) and one.is_file():
            described[-1]["sha256"] = checksum(one)
    return described
