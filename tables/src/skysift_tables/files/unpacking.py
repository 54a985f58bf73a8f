"""Reads a file that may be compressed, with a limit on how far it may expand."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any

from skysift_tables.errors import InputError
from skysift_tables.files.zip_members import archive_of, open_file

MOST_WHOLE_BYTES = 2**32
# Real tables compress by a factor of 3 to 30.
MOST_EXPANSION = 100
ALWAYS_UNPACKED_BYTES = 2**28
UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}


def is_compressed(path: Path) -> bool:
    """Whether the file must be unpacked from its start, so that a worker cannot seek in it."""
    return archive_of(path) is not None or _unpacker(path) is not None


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedIOBase]:
    """The file's content, unpacked as it is read."""
    unpack: Callable[[IO[bytes]], Any] = _unpacker(path) or nullcontext
    with open_file(path) as packed, unpack(packed) as file:
        yield file


def read_whole(path: Path) -> bytes:
    """Return a file's whole decompressed content. Raise `InputError` if it exceeds `whole_limit`."""
    with open_bytes(path) as file:
        # Seeking unpacks the content without keeping it, so a refusal takes little memory.
        file.seek(whole_limit(path))
        if file.read(1):
            raise too_large(path)
        file.seek(0)
        return file.read()


def whole_limit(path: Path) -> int:
    """The most bytes that this file may unpack to, if it is read whole."""
    size = (archive_of(path) or path).stat().st_size
    return min(MOST_WHOLE_BYTES, max(ALWAYS_UNPACKED_BYTES, MOST_EXPANSION * size))


def too_large(path: Path) -> InputError:
    return InputError(
        f"{path.name}: holds over {whole_limit(path) // 2**20:,} MiB when unpacked, the limit for this file, "
        "which must be read whole. Save the table as plain Parquet, FITS or CSV, or split it."
    )


def _unpacker(path: Path) -> Callable[[IO[bytes]], Any] | None:
    # Go by the content and not the extension, because the Gaia archive sends gzipped files named .vot.
    with open_file(path) as file:
        start = file.read(6)
    return next((unpack for signature, unpack in UNPACKERS.items() if start.startswith(signature)), None)
