"""Scores a pool chunk by chunk, in constant memory, and resumes where an earlier scan stopped."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysift.components import Executor, Piece, Source
from skysift.errors import InputError
from skysift.fingerprints import files_fingerprint, scan_fingerprint
from skysift.journal import Journal, Scored
from skysift.local_executor import LocalExecutor
from skysift.output_kinds import OutputKind
from skysift.own_tables import has_scores
from skysift.progress_bars import progress
from skysift.scan_batches import score_in_batches
from skysift.source_failures import naming_failures
from skysift.table_source import CatalogueSource
from skysift.tables import Input, check_table_output, require_files, write_chunks
from skysift.tables.writing import MOST_ROWS, check_row_count
from skysift.trained import TrainedModel
from skysift.workers import keep_freed_memory

MOST_NOTES = 20
FEWEST_ROWS_WRITTEN_AT_ONCE = 2**14


@dataclass
class ScanSummary:
    """Accounts for every row of a pool."""

    rows: int = 0
    scored: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    resumed: int = 0
    """The rows that an earlier, interrupted scan had finished."""


class _CannotFinish(InputError):
    """The same command would stop here again, so its finished chunks are of no use."""


@dataclass
class _Tally:
    """What the chunks so far add up to."""

    summary: ScanSummary = field(default_factory=ScanSummary)
    chunks: int = 0
    columns: dict[str, pa.Field] = field(default_factory=dict)
    numbered: bool = False

    def add(self, chunk: Scored) -> None:
        summary, table = self.summary, chunk.table
        if self.chunks and chunk.numbered != self.numbered:
            raise _CannotFinish(
                "pool.path: only some files have an id column, and row numbers would pass for ids. "
                'Score them apart, or set pool.id = "" to number all rows.'
            )
        self.numbered = chunk.numbered
        self.chunks += 1
        summary.rows += len(table)
        summary.scored += len(table) - table.column(table.num_columns - 1).null_count
        for entry in table["flags"].value_counts().to_pylist():
            summary.flags.update(dict.fromkeys(filter(None, entry["values"].split(";")), entry["counts"]))
        summary.notes = list(dict.fromkeys([*summary.notes, *chunk.notes]))[:MOST_NOTES]
        # Only some files may have positions. Integer and text ids meet as text, never as floats.
        known = self.columns
        self.columns = {column.name: column for column in table.schema} | known
        if len(self.columns) > len(table.schema):
            self.columns = known | self.columns
        if table.field("id").type != self.columns["id"].type:
            self.columns["id"] = self.columns["id"].with_type(pa.string())

    def conform(self, table: pa.Table) -> pa.Table:
        """A chunk with the columns of the whole."""
        schema = pa.schema(self.columns.values())
        arrays = [
            table[name] if name in table.column_names else pa.nulls(len(table)) for name in schema.names
        ]
        return pa.table(arrays, schema=schema)


def is_scores(path: Path) -> bool:
    return has_scores(path, ["region"])


SCORE_TABLES = OutputKind("predict", is_scores)


def scan(
    model: TrainedModel, inputs: Sequence[Input], output: Path, executor: Executor | None = None
) -> ScanSummary:
    """Write the pool's scores to `output`."""
    require_files(inputs)
    check_table_output(output, [*inputs, *model.recipe.files])
    SCORE_TABLES.check(output)
    _check_pool_size(model.recipe.pool_source.component, inputs, output)
    with scanned(model, inputs, output, executor) as (draft, summary):
        # Hours may have passed since the first check.
        SCORE_TABLES.check(output)
        draft.replace(output)
    return summary


@contextmanager
def scanned(
    model: TrainedModel, inputs: Sequence[Input], output: Path, executor: Executor | None
) -> Iterator[tuple[Path, ScanSummary]]:
    """A draft of `output`, alone in a folder. Until the block succeeds, the scan is kept and can resume."""
    files = files_fingerprint(model, inputs)
    journal, tally = Journal.beside(output, scan_fingerprint(model, inputs), files), _Tally()
    journal.remove_drafts()
    draft = journal.drafts / output.name
    try:
        for chunk in journal.read():
            tally.add(chunk)
        tally.summary.resumed = tally.summary.rows
        for chunk in _score_rest(model, inputs, executor, tally):
            _check_room(output, tally.summary.rows + len(chunk.table))
            journal.write(tally.chunks, chunk)
            tally.add(chunk)
        if files_fingerprint(model, inputs) != files:
            raise _CannotFinish(
                "The pool's files changed during the scan. Run it again once they are complete."
            )
        write_chunks(partial(_replay, journal, tally), draft, provenance=_provenance(model, inputs))
    except _CannotFinish:
        journal.remove()
        raise
    except OSError as error:
        raise InputError(
            f"{output}: the scan stopped after {tally.summary.rows:,} rows: {error}. "
            "Put that right, and the same command resumes."
        ) from None
    yield draft, tally.summary
    journal.remove()


def scan_to_memory(
    model: TrainedModel, inputs: Sequence[Input], executor: Executor | None = None
) -> pa.Table:
    tally, tables = _Tally(), []
    for chunk in _score_rest(model, inputs, executor, tally):
        tally.add(chunk)
        tables.append(chunk.table)
    return pa.concat_tables(map(tally.conform, tables))


def _check_pool_size(source: Source, inputs: Sequence[Input], output: Path) -> None:
    """Count the rows first, up to the format's limit. Only catalogues are quick enough to read twice."""
    if output.suffix.lower() in MOST_ROWS and isinstance(source, CatalogueSource):
        with naming_failures(type(source)):
            for rows in accumulate(len(piece()) for piece in source.pieces(inputs)):
                check_row_count(output, rows)


def _check_room(output: Path, rows: int) -> None:
    try:
        check_row_count(output, rows)
    except InputError as error:
        raise _CannotFinish(error) from None


def _provenance(model: TrainedModel, inputs: Sequence[Input]) -> dict[str, Any]:
    pool = [str(one) for one in inputs if isinstance(one, Path)]
    return model.account() | {"pool": pool}


def _score_rest(
    model: TrainedModel, inputs: Sequence[Input], executor: Executor | None, tally: _Tally
) -> Iterator[Scored]:
    """The chunks after those in `tally`."""
    if not inputs:
        raise InputError("The pool is an empty list. Name the files to score.")
    pieces = islice(_pieces(model.recipe.pool_source.component, inputs), tally.chunks, None)
    results, rows = (executor or LocalExecutor()).map(partial(_score, model), pieces), tally.summary.rows
    for table, notes, numbered in progress(results, "Scoring the pool"):
        if numbered:
            table = table.set_column(0, table.field(0), pa.array(rows + np.arange(1, len(table) + 1)))
        rows += len(table)
        yield Scored(table, notes, numbered)


def _pieces(source: Source, inputs: Sequence[Input]) -> Iterator[Piece]:
    with naming_failures(type(source)):
        yield from source.pieces(inputs)


def _score(model: TrainedModel, piece: Piece) -> Scored:
    keep_freed_memory()
    with naming_failures(type(model.recipe.pool_source.component)):
        stars = piece()
        notes = list(stars.notes[:MOST_NOTES])
    return Scored(score_in_batches(model, stars), notes, stars.numbered)


def _replay(journal: Journal, tally: _Tally) -> Iterator[pa.Table]:
    rows = 0
    for table in _gathered(tally.conform(chunk.table) for chunk in journal.read()):
        rows += len(table)
        yield table
    if rows != tally.summary.rows:
        raise FileNotFoundError(
            "its finished chunks were removed, perhaps by another scan to the same output"
        )


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small chunks joined, as a Parquet file of tiny row groups is slow to read."""
    waiting, rows = list[pa.Table](), 0
    for table in tables:
        if rows >= FEWEST_ROWS_WRITTEN_AT_ONCE:
            yield pa.concat_tables(waiting)
            waiting, rows = [], 0
        waiting.append(table)
        rows += len(table)
    if waiting:
        yield pa.concat_tables(waiting)
