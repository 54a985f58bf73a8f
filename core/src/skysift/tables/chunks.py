"""A chunk is some rows of a table, not yet read: how large one is, and how a failure to read it is told."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import pyarrow as pa

from skysift.errors import InputError

CHUNK_ROWS = 2**18
CHUNK_CELLS = 2**22
CHUNK_BYTES = 2**24

Chunk = Callable[[], pa.Table]
"""Reads some rows when called. It pickles."""


def chunk_rows(columns: Sequence[str]) -> int:
    return max(1, min(CHUNK_ROWS, CHUNK_CELLS // max(len(columns), 1)))


def is_gzipped(path: Path) -> bool:
    # By content: the Gaia archive sends gzipped files named .vot.
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> BufferedIOBase:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


@contextmanager
def explaining(path: Path, format: str) -> Iterator[None]:
    """The parsers raise every kind of exception on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(f"{path.name}: is not UTF-8 text. Save it as UTF-8.") from None
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path.name}: cannot be read as {format}: {cause:.200}. It may be cut short or damaged; "
            "correct it or download it again."
        ) from None
