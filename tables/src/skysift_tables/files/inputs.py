"""What a user may hand over as a table: a path, a pattern, or a table in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from skysift_tables.columns.conversion import from_astropy
from skysift_tables.errors import InputError
from skysift_tables.files.atomic_writes import matches

Input: TypeAlias = Path | pa.Table
"""A table as the user gave it: the path of a file, folder or glob pattern, or an Arrow table in memory."""


def as_input(value: Any) -> Input:
    """Convert a path, an Arrow or astropy table, or a pandas DataFrame to an `Input`."""
    if isinstance(value, str | Path):
        return Path(value)
    if isinstance(value, pa.Table):
        return value
    if hasattr(value, "colnames"):
        return from_astropy(value)
    if not hasattr(value, "iloc"):
        raise InputError(f"{value!r:.60} is not a path, an astropy Table or a DataFrame.")
    try:
        return pa.Table.from_pandas(value, preserve_index=any(value.index.names))
    except (pa.ArrowException, ValueError) as error:
        raise InputError(
            f"The DataFrame cannot be read: {error}. Give each column one type and name."
        ) from None


def name_of(table: Input) -> str:
    """Return the name to use for an input in messages: its file name, or "the table" if it is in memory."""
    return table.name if isinstance(table, Path) else "the table"


def expand(path: Path) -> list[Path]:
    """Return the path if it exists, or else its matches as a glob pattern. Raise `InputError` if none."""
    if not (found := matches(path)):
        raise InputError(f"{path}: no such file. Check the path.")
    return found


def require_files(inputs: Iterable[Input]) -> None:
    """Raise `InputError` if any path among `inputs` neither exists nor matches a file as a glob pattern."""
    for one in inputs:
        if isinstance(one, Path):
            expand(one)
