"""How much of a table is read at once. A chunk is some rows, and a piece is a function that reads them."""

from collections.abc import Callable, Sequence

import pyarrow as pa

CHUNK_ROWS = 2**18
CHUNK_CELLS = 2**22
CHUNK_BYTES = 2**24


TablePiece = Callable[[], pa.Table]
"""A function that reads one chunk of a table. It can be pickled, and so sent to a worker process."""


def chunk_rows(columns: Sequence[str]) -> int:
    return max(1, min(CHUNK_ROWS, CHUNK_CELLS // max(len(columns), 1)))
