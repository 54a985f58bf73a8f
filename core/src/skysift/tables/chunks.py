"""A chunk is some rows of a table, not yet read: how large one is, and how a failure to read it is told."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import pyarrow as pa

from skysift.errors import InputError

CHUNK_ROWS = 2**18
CHUNK_CELLS = 2**22
CHUNK_BYTES = 2**24

MOST_WHOLE_BYTES = 2**32
# Real tables pack by a factor of 3 to 30.
MOST_EXPANSION = 100
ALWAYS_UNPACKED_BYTES = 2**28
UNPACKERS: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}

Chunk = Callable[[], pa.Table]
"""Reads some rows when called. It pickles."""


def chunk_rows(columns: Sequence[str]) -> int:
    return max(1, min(CHUNK_ROWS, CHUNK_CELLS // max(len(columns), 1)))


def is_compressed(path: Path) -> bool:
    """Whether the file must be unpacked from its start, so that a worker cannot seek in it."""
    return _unpacker(path) is not None


is_gzipped = is_compressed


def open_bytes(path: Path) -> BufferedIOBase:
    """The file's content, unpacked as it is read."""
    unpack = _unpacker(path)
    return unpack(path) if unpack else path.open("rb")


def read_whole(path: Path) -> bytes:
    """The unpacked content of a file whose format cannot be read in chunks. Too large a one is refused."""
    size = path.stat().st_size
    limit = min(MOST_WHOLE_BYTES, max(ALWAYS_UNPACKED_BYTES, MOST_EXPANSION * size))
    with open_bytes(path) as file:
        # Seeking unpacks the content without keeping it, so a refusal takes little memory.
        file.seek(limit)
        if file.read(1):
            raise InputError(
                f"{path.name}: holds over {limit // 2**20:,} MiB when unpacked, the limit for this file, "
                "which must be read whole. Save the table as plain Parquet, FITS or CSV, or split it."
            )
        file.seek(0)
        return file.read()


def _unpacker(path: Path) -> Callable[[Path], BufferedIOBase] | None:
    # By content: the Gaia archive sends gzipped files named .vot.
    with path.open("rb") as file:
        start = file.read(6)
    return next((unpack for signature, unpack in UNPACKERS.items() if start.startswith(signature)), None)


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
