"""What a user may hand over as a table: a path, a pattern, or a table in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from skysift_tables.columns.conversion import from_astropy
from skysift_tables.errors import InputError
from skysift_tables.files.atomic_writes import matches

Input: TypeAlias = Path | pa.Table


def as_input(value: Any) -> Input:
    """From a path, an Arrow or astropy table, or a pandas DataFrame."""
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
    return table.name if isinstance(table, Path) else "the table"


def expand(path: Path) -> list[Path]:
    """The path itself, or what it matches as a pattern, which must be something."""
    if not (found := matches(path)):
        raise InputError(f"{path}: no such file. Check the path.")
    return found


def require_files(inputs: Iterable[Input]) -> None:
    for one in inputs:
        if isinstance(one, Path):
            expand(one)
