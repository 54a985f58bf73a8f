"""Tells the user what was left unread: a file's other tables, or a folder's other files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from skysift_tables.catalogue import Catalogue
from skysift_tables.chunks import TablePiece
from skysift_tables.columns.conversion import note_of


def with_caution(catalogue: Catalogue, caution: str) -> Catalogue:
    """Return the catalogue with a warning for the user added to the metadata of its schema and chunks."""

    def pieces(columns: Sequence[str]) -> Iterator[TablePiece]:
        return (partial(_cautioned, piece, caution) for piece in catalogue.pieces(columns))

    def stream(columns: Sequence[str]) -> Iterator[pa.Table]:
        return (_cautioned(partial(pa.table, table), caution) for table in catalogue.tables(columns))

    if not caution:
        return catalogue
    reopen = catalogue.with_blank_rows
    return replace(
        catalogue,
        schema=_cautioned(catalogue.schema.empty_table, caution).schema,
        pieces=pieces,
        stream=stream,
        with_blank_rows=reopen and (lambda: with_caution(reopen(), caution)),
    )


def _cautioned(piece: TablePiece, caution: str) -> pa.Table:
    table = piece()
    cautions = "; ".join(filter(None, [note_of(table.schema, "caution"), caution]))
    return table.replace_schema_metadata({**(table.schema.metadata or {}), b"caution": cautions})
