"""A FITS binary table in chunks. The wanted rows and columns are cut out as a small file for astropy."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase, BytesIO
from pathlib import Path

import numpy as np
import pyarrow as pa

from skysift.errors import InputError
from skysift.tables import chunks
from skysift.tables.catalogue import Catalogue, in_memory
from skysift.tables.chunks import Chunk, chunk_rows, explaining, is_gzipped, open_bytes
from skysift.tables.conversion import FIRST_OF_SEVERAL, PROVENANCE_KEY, from_astropy

BLOCK_BYTES = 2880
COLUMN_CARDS = ("TTYPE", "TFORM", "TUNIT", "TNULL", "TSCAL", "TZERO", "TDIM", "TUCD", "TCOMM")
HEAP_FORMAT = re.compile(r"\d*[PQ]")


def open_fits(path: Path, table: str | None = None) -> Catalogue:
    if binary := BinaryTable.find(path):
        return Catalogue(path.name, binary.schema, binary.chunks)
    with open_bytes(path) as file:
        return in_memory(path.name, _read_fits(file.read(), path))


@dataclass(frozen=True)
class _Column:
    place: slice
    """Its bytes within a row."""
    cards: Mapping[str, object]


@dataclass(frozen=True)
class BinaryTable:
    path: Path
    start: int
    rows: int
    row_bytes: int
    columns: Mapping[str, _Column]
    metadata: Mapping[bytes, str]

    @classmethod
    def find(cls, path: Path) -> "BinaryTable | None":
        """The file's first table, if it is a binary one."""
        from astropy.io import fits

        with warnings.catch_warnings(), open_bytes(path) as file:
            warnings.simplefilter("ignore")
            warnings.filterwarnings("error", "File may have been truncated")
            hdus = fits.open(file, memmap=False)
            tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
            if not tables or not isinstance(tables[0], fits.BinTableHDU):
                return None
            header, row, columns = tables[0].header, tables[0].columns.dtype, {}
            for at, name in enumerate(row.names, 1):
                kind, offset = row.fields[name]
                cards = {card: header[f"{card}{at}"] for card in COLUMN_CARDS if f"{card}{at}" in header}
                if not HEAP_FORMAT.match(cards["TFORM"].strip()):
                    columns[name] = _Column(slice(offset, offset + kind.itemsize), cards)
            notes = {
                b"caution": FIRST_OF_SEVERAL * (len(tables) > 1),
                PROVENANCE_KEY: header.get("SKYSIFT", ""),
            }
            return cls(
                path, tables[0].fileinfo()["datLoc"], header["NAXIS2"], header["NAXIS1"], columns, notes
            )

    @property
    def schema(self) -> pa.Schema:
        return self._read(list(self.columns), range(min(self.rows, 1))).schema

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        size = chunk_rows(columns)
        spans = (range(at, min(at + size, self.rows)) for at in range(0, max(self.rows, 1), size))
        if not is_gzipped(self.path):
            yield from (partial(self._read, columns, rows) for rows in spans)
            return
        # A worker cannot seek in a gzipped file, so it is handed the bytes.
        with explaining(self.path, "FITS"), open_bytes(self.path) as file:
            yield from (partial(self._parse, columns, self._cut(file, columns, rows)) for rows in spans)

    def _read(self, columns: Sequence[str], rows: range) -> pa.Table:
        with explaining(self.path, "FITS"), open_bytes(self.path) as file:
            return self._parse(columns, self._cut(file, columns, rows))

    def _cut(self, file: BufferedIOBase, columns: Sequence[str], rows: range) -> np.ndarray:
        """The bytes of these columns, with a line for each row."""
        wanted = np.r_[tuple(self.columns[name].place for name in columns) or slice(0)].astype(np.intp)
        cells = np.empty((len(rows), len(wanted)), np.uint8)
        file.seek(self.start + rows.start * self.row_bytes)
        step = max(1, chunks.CHUNK_BYTES // self.row_bytes)
        for part in np.split(cells, range(step, len(rows), step)):
            content = np.frombuffer(file.read(len(part) * self.row_bytes), np.uint8)
            content.reshape(len(part), self.row_bytes).take(wanted, axis=1, out=part, mode="clip")
        return cells

    def _parse(self, columns: Sequence[str], cells: np.ndarray) -> pa.Table:
        from astropy.io import fits

        header = fits.BinTableHDU().header
        header.update(NAXIS1=cells.shape[1], NAXIS2=len(cells), TFIELDS=len(columns))
        for at, name in enumerate(columns, 1):
            header.update({f"{card}{at}": value for card, value in self.columns[name].cards.items()})
        headers = (fits.PrimaryHDU().header.tostring() + header.tostring()).encode()
        content = b"".join([headers, cells.tobytes(), bytes(-cells.size % BLOCK_BYTES)])
        with explaining(self.path, "FITS"):
            table = _read_fits(content, self.path)
        offset = 0
        for name in columns:
            column = self.columns[name]
            # A logical's zero byte means undefined, which astropy reads as false.
            if str(column.cards["TFORM"]).strip() in ("L", "1L"):
                truth = pa.array(cells[:, offset] == ord("T"), mask=cells[:, offset] == 0)
                table = table.set_column(table.column_names.index(name), table.field(name), truth)
            offset += column.place.stop - column.place.start
        return table.replace_schema_metadata(self.metadata)


def _read_fits(content: bytes, path: Path) -> pa.Table:
    from astropy.io import fits
    from astropy.table import Table

    with warnings.catch_warnings(action="ignore"):
        warnings.filterwarnings("error", "File may have been truncated")
        hdus = fits.open(BytesIO(content), character_as_bytes=True)
        tables = [hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        if not tables:
            raise InputError(f"{path.name}: this FITS file holds no table, or is cut short. Check the file.")
        table = Table.read(tables[0])
        for at, column in enumerate(table.itercols(), 1):
            column.meta["ucd"] = tables[0].header.get(f"TUCD{at}", "")
        return from_astropy(table).replace_schema_metadata({"caution": FIRST_OF_SEVERAL * (len(tables) > 1)})
