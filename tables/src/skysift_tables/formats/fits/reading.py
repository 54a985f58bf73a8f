"""Opens one table of a FITS file, to be read in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from itertools import count
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa

from skysift_tables.catalogue import Catalogue
from skysift_tables.chunks import CHUNK_CELLS, TablePiece, chunk_rows
from skysift_tables.columns.conversion import PROVENANCE_KEY, note_of, with_notes
from skysift_tables.columns.declared_frames import frame_in_header
from skysift_tables.columns.escaping import is_escaped, unescaped_cells, unescaped_field
from skysift_tables.errors import InputError, explaining
from skysift_tables.files.unpacking import is_compressed, open_bytes, read_whole
from skysift_tables.formats.astropy_metadata import as_astropy_wrote, yaml_in_comments
from skysift_tables.formats.fits.table import Extension, FitsTable, extensions_of
from skysift_tables.formats.table_choice import choose_table
from skysift_tables.formats.votable_notes import with_embedded_notes


def open_fits(path: Path, table: str | None = None) -> Catalogue:
    with open_bytes(path) as file:
        primary, *extensions = extensions_of(file)
    tables = [extension for extension in extensions if extension.is_table]
    if not tables:
        raise InputError(f"{path.name}: this FITS file holds no table, or is cut short. Check the file.")
    names = [str(one.header.get("EXTNAME") or "") for one in tables]
    # In SExtractor's LDAC files, a table that holds the image's header comes before the stars.
    default = 1 if names[:2] == ["LDAC_IMHEAD", "LDAC_OBJECTS"] else 0
    index, caution = choose_table(names, table, path.name, default)
    header, stored = tables[index].header, FitsTable.of(tables[index], path.name)
    stored = replace(stored, fields=_with_primary_notes(stored.fields, primary, index, path))
    fields, renaming = _uniquely_named([unescaped_field(field) for field in stored.fields])
    notes = {
        b"caution": "; ".join(filter(None, [caution, *renaming])),
        PROVENANCE_KEY: header.get("SKYSIFT", ""),
    }
    reader = _Reader(path, stored, pa.schema(fields, notes))
    catalogue = Catalogue(path.name, reader.schema, reader.pieces)
    return as_astropy_wrote(catalogue, yaml_in_comments([*header.get("COMMENT", [])]))


def _with_primary_notes(
    fields: Sequence[pa.Field], primary: Extension, index: int, path: Path
) -> list[pa.Field]:
    """Add the column metadata that the primary HDU holds.

    TOPCAT stores a VOTable header in the primary array. If the primary HDU has no data, its frame keywords
    apply to the whole file.
    """
    if primary.header.get("VOTMETA"):
        with open_bytes(path) as file:
            file.seek(primary.start)
            return with_embedded_notes(fields, file.read(primary.header.data_size), index, path.name)
    frame = "" if primary.header.data_size else frame_in_header(primary.header)
    return [with_notes(field, frame=note_of(field, "frame") or frame) for field in fields]


def _uniquely_named(fields: Sequence[pa.Field]) -> tuple[list[pa.Field], list[str]]:
    """Add `_2`, `_3` and so on to repeated names. Return the fields, and a warning for each renamed one."""
    taken, unique, cautions = {field.name for field in fields}, dict[str, pa.Field](), []
    for field in fields:
        name = field.name
        if name in unique:
            name = next(new for number in count(2) if (new := f"{field.name}_{number}") not in taken)
            taken.add(name)
            cautions.append(f"another column named {field.name} was read as {name}")
        unique[name] = field.with_name(name)
    return list(unique.values()), cautions


@dataclass(frozen=True)
class _Reader:
    path: Path
    stored: FitsTable
    schema: pa.Schema

    def pieces(self, names: Sequence[str]) -> Iterator[TablePiece]:
        indices, total = [self.schema.get_field_index(name) for name in names], self.stored.rows
        size = min(chunk_rows(names), ceil(CHUNK_CELLS / max(self.stored.values_per_row(indices), 1)))
        spans = (range(at, min(at + size, total)) for at in range(0, max(total, 1), size))
        if not is_compressed(self.path):
            yield from (partial(self._read, indices, rows) for rows in spans)
            return
        # A worker cannot seek in a compressed file, so it is handed the bytes or the values.
        with explaining(self.path, "FITS"):
            if self.stored.needs_seeking(indices):
                whole = BytesIO(read_whole(self.path))
                for rows in spans:
                    yield partial(self._table, indices, self.stored.read(whole, indices, rows))
            else:
                with open_bytes(self.path) as file:
                    for rows in spans:
                        yield partial(self._decode, indices, self.stored.cut(file, indices, rows))

    def _read(self, indices: Sequence[int], rows: range) -> pa.Table:
        with explaining(self.path, "FITS"), self.path.open("rb") as file:
            return self._table(indices, self.stored.read(file, indices, rows))

    def _decode(self, indices: Sequence[int], cells: Sequence[np.ndarray]) -> pa.Table:
        with explaining(self.path, "FITS"):
            return self._table(indices, self.stored.decode(indices, cells, BytesIO()))

    def _table(self, indices: Sequence[int], columns: Sequence[pa.Array]) -> pa.Table:
        columns = [
            unescaped_cells(cells) if is_escaped(self.stored.fields[index]) else cells
            for index, cells in zip(indices, columns, strict=True)
        ]
        return pa.table(
            columns, schema=pa.schema([self.schema[index] for index in indices], self.schema.metadata)
        )
