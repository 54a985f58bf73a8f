"""Scores a pool chunk by chunk, in constant memory, and resumes where an earlier scan stopped."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysift import (
    CatalogueSource,
    Executor,
    Input,
    InputError,
    Piece,
    ScoredChunk,
    Source,
    TrainedModel,
    Use,
    join_scores,
    paths_in,
    progress,
    versions,
)
from skysift.tables import (
    ChunkJoiner,
    check_row_count,
    check_table_output,
    has_row_limit,
    require_files,
    write_chunks,
)
from skysift_search.scan.digests import digest_of, files_digest
from skysift_search.scan.journal import Journal
from skysift_search.scan.score_tables import SCORE_TABLES, provenance_of
from skysift_search.scan.summary import ScanSummary

FEWEST_ROWS_WRITTEN_AT_ONCE = 2**14


class _CannotFinish(InputError):
    """The same command would stop here again, so its finished chunks are of no use."""


def scan_to_memory(model: TrainedModel, inputs: Sequence[Input], executor: Executor) -> pa.Table:
    return join_scores(_score_chunks(model, inputs, executor))


def scan_to_file(
    model: TrainedModel, inputs: Sequence[Input], output: Path, executor: Executor
) -> ScanSummary:
    require_files(inputs)
    check_table_output(output, [*inputs, *model.recipe.files])
    SCORE_TABLES.check(output)
    _check_pool_size(model.pool_source, inputs, output)
    with scanned(model, inputs, output, executor) as (draft, summary):
        # Hours may have passed since the first check.
        SCORE_TABLES.check(output)
        draft.replace(output)
    return summary


@contextmanager
def scanned(
    model: TrainedModel, inputs: Sequence[Input], output: Path, executor: Executor
) -> Iterator[tuple[Path, ScanSummary]]:
    """A draft of `output`, alone in a folder. Until the block succeeds, the scan is kept and can resume."""
    readers = [model.recipe.pool_source, *model.recipe.cuts.values(), *model.recipe.features]
    files = paths_in([inputs, [use.component for use in readers]])
    files_before = files_digest(files)
    journal = Journal.beside(output, _scan_digest(model, readers, inputs), files_before)
    journal.remove_drafts()
    draft, summary, joiner, chunks = journal.drafts / output.name, ScanSummary(), ChunkJoiner(), 0
    try:
        for chunk in journal.read():
            joiner.add(chunk.table, chunk.numbered)
            summary.add(chunk)
            chunks += 1
        summary.resumed = summary.rows
        for at, chunk in enumerate(_score_chunks(model, inputs, executor, skip=chunks), chunks):
            with _refusal_is_final():
                check_row_count(output, summary.rows + len(chunk.table))
                chunk = chunk._replace(table=joiner.add(chunk.table, chunk.numbered))
            journal.write(at, chunk)
            summary.add(chunk)
        if files_digest(files) != files_before:
            raise _CannotFinish(
                "The pool's files changed during the scan. Run it again once they are complete."
            )
        provenance = provenance_of(model) | {"pool": [str(path) for path in paths_in(inputs)]}
        write_chunks(partial(_replay, journal, joiner, summary.rows), draft, provenance=provenance)
    except _CannotFinish:
        journal.remove()
        raise
    except OSError as error:
        raise InputError(
            f"{output}: the scan stopped after {summary.rows:,} rows: {error}. "
            "Put that right, and the same command resumes."
        ) from None
    yield draft, summary
    journal.remove()


def _score_chunks(
    model: TrainedModel, inputs: Sequence[Input], executor: Executor, skip: int = 0
) -> Iterator[ScoredChunk]:
    pieces = islice(model.pool_pieces(inputs), skip, None)
    return progress(executor.map(partial(_score_piece, model), pieces), "Scoring the pool")


def _score_piece(model: TrainedModel, piece: Piece) -> ScoredChunk:
    # glibc maps fresh pages for every large array until it has seen a larger one freed, up to 32 MiB.
    # This array is freed at once, unused. The batches then reuse their memory, and no setting is changed.
    np.empty(30 * 2**20, np.uint8)
    return model.score_piece(piece)


def _scan_digest(model: TrainedModel, readers: Sequence[Use[Any]], inputs: Sequence[Input]) -> str:
    """Of what was learned, the options that read the pool, the names of the inputs and the software."""
    learned = {key: value for key, value in model.state().items() if key not in ("recipe", "provenance")}
    options = [[use.name, use.component] for use in readers]
    return digest_of([learned, options, inputs, versions(model.recipe)])


def _check_pool_size(source: Source, inputs: Sequence[Input], output: Path) -> None:
    """Count the rows first, up to the format's limit. Only catalogues are quick enough to read twice."""
    if has_row_limit(output) and isinstance(source, CatalogueSource):
        for rows in accumulate(map(len, source.read_batches(inputs))):
            check_row_count(output, rows)


@contextmanager
def _refusal_is_final() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _CannotFinish(error) from None


def _replay(journal: Journal, joiner: ChunkJoiner, expected_rows: int) -> Iterator[pa.Table]:
    rows = 0
    for table in _gathered(joiner.conform(chunk.table) for chunk in journal.read()):
        rows += len(table)
        yield table
    if rows != expected_rows:
        raise FileNotFoundError(
            "its finished chunks were removed, perhaps by another scan to the same output"
        )


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Join small chunks, as a Parquet file of tiny row groups is slow to read."""
    waiting, rows = list[pa.Table](), 0
    for table in tables:
        if rows >= FEWEST_ROWS_WRITTEN_AT_ONCE:
            yield pa.concat_tables(waiting)
            waiting, rows = [], 0
        waiting.append(table)
        rows += len(table)
    if waiting:
        yield pa.concat_tables(waiting)
