"""Scores a pool chunk by chunk, in constant memory, and resumes where an earlier scan stopped."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysift.components import Executor, Piece
from skysift.errors import InputError
from skysift.fingerprints import files_fingerprint, scan_fingerprint
from skysift.journal import Journal
from skysift.local_executor import LocalExecutor
from skysift.progress_bars import progress
from skysift.tables import Input, check_table_output, require_files, write_chunks
from skysift.tables.writing import check_row_count
from skysift.trained import TrainedModel
from skysift.workers import keep_freed_memory

MOST_NOTES = 20
# Scored at a time, as every member makes its own copy of the features.
BATCH_ROWS = 2**15
FEWEST_ROWS_WRITTEN_AT_ONCE = 2**14

Scored = tuple[pa.Table, list[str]]
"""A chunk's output rows, and what its source understood."""


@dataclass
class ScanSummary:
    """Accounts for every row of a pool."""

    rows: int = 0
    scored: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    resumed: int = 0
    """The rows that an earlier, interrupted scan had finished."""


@dataclass
class _Tally:
    """What the chunks so far add up to."""

    summary: ScanSummary = field(default_factory=ScanSummary)
    chunks: int = 0
    columns: dict[str, pa.Field] = field(default_factory=dict)

    def add(self, table: pa.Table, notes: list[str]) -> None:
        summary = self.summary
        self.chunks += 1
        summary.rows += len(table)
        summary.scored += len(table) - table.column(table.num_columns - 1).null_count
        for entry in table["flags"].value_counts().to_pylist():
            summary.flags.update(dict.fromkeys(filter(None, entry["values"].split(";")), entry["counts"]))
        summary.notes = list(dict.fromkeys([*summary.notes, *notes]))[:MOST_NOTES]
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


def scan(
    model: TrainedModel,
    inputs: Sequence[Input],
    output: Path,
    executor: Executor | None = None,
    resume_as: Path | None = None,
) -> ScanSummary:
    """Write the pool's scores to `output`. If that is only a draft, `resume_as` is its lasting name."""
    require_files(inputs)
    check_table_output(output, [*inputs, *model.recipe.files])
    files, tally = files_fingerprint(model, inputs), _Tally()
    journal = Journal.beside(resume_as or output, scan_fingerprint(model, inputs), files)
    journal.remove_drafts()
    for table, notes in journal.read():
        tally.add(table, notes)
    tally.summary.resumed = tally.summary.rows
    try:
        for table, notes in _score_rest(model, inputs, executor, tally):
            check_row_count(output, tally.summary.rows + len(table))
            journal.write(tally.chunks, table, notes)
            tally.add(table, notes)
        if files_fingerprint(model, inputs) != files:
            journal.remove()
            raise InputError("The pool's files changed during the scan. Run it again once they are complete.")
        # Drafted inside the journal, where the next run clears away what a kill leaves.
        draft = journal.folder / output.name
        write_chunks(partial(_replay, journal, tally), draft, provenance=_provenance(model, inputs))
        output.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(output)
    except OSError as error:
        raise InputError(
            f"{resume_as or output}: the scan stopped after {tally.summary.rows:,} rows: {error}. "
            "Put that right, and the same command resumes."
        ) from None
    journal.remove()
    return tally.summary


def scan_to_memory(
    model: TrainedModel, inputs: Sequence[Input], executor: Executor | None = None
) -> pa.Table:
    tally, tables = _Tally(), []
    for table, notes in _score_rest(model, inputs, executor, tally):
        tally.add(table, notes)
        tables.append(table)
    return pa.concat_tables(map(tally.conform, tables))


def _provenance(model: TrainedModel, inputs: Sequence[Input]) -> dict[str, Any]:
    pool = [str(one) for one in inputs if isinstance(one, Path)]
    return model.account() | {"pool": pool}


def _score_rest(
    model: TrainedModel, inputs: Sequence[Input], executor: Executor | None, tally: _Tally
) -> Iterator[Scored]:
    """The chunks after those in `tally`."""
    if not inputs:
        raise InputError("The pool is an empty list. Name the files to score.")
    pieces = islice(model.recipe.pool_source.component.pieces(inputs), tally.chunks, None)
    results, rows = (executor or LocalExecutor()).map(partial(_score, model), pieces), tally.summary.rows
    kinds_of_id = set()
    for table, numbered, notes in progress(results, "Scoring the pool"):
        kinds_of_id.add(numbered)
        if len(kinds_of_id) > 1:
            raise InputError(
                "pool.path: only some files have an id column, and row numbers would pass for ids. "
                'Score them apart, or set pool.id = "" to number all rows.'
            )
        if numbered:
            table = table.set_column(0, table.field(0), pa.array(rows + np.arange(1, len(table) + 1)))
        rows += len(table)
        yield table, notes


def _score(model: TrainedModel, piece: Piece) -> tuple[pa.Table, bool, list[str]]:
    keep_freed_memory()
    stars = piece()
    batches = np.split(np.arange(len(stars)), range(BATCH_ROWS, len(stars), BATCH_ROWS))
    tables = [model.score(stars.take(rows) if len(batches) > 1 else stars) for rows in batches]
    return pa.concat_tables(tables).combine_chunks(), stars.numbered, list(stars.notes[:MOST_NOTES])


def _replay(journal: Journal, tally: _Tally) -> Iterator[pa.Table]:
    rows = 0
    for table in _gathered(tally.conform(table) for table, _ in journal.read()):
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
