"""Scores a pool chunk by chunk."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from skysift.components import Executor, Piece
from skysift.local_executor import LocalExecutor
from skysift.progress import progress
from skysift.tables import Input, check_table_output, write_table
from skysift.trained import TrainedModel


@dataclass
class ScanSummary:
    """Accounts for every row of a pool."""

    rows: int = 0
    scored: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def scan(
    model: TrainedModel, inputs: Sequence[Input], output: Path, executor: Executor | None = None
) -> ScanSummary:
    """Write the pool's scores to `output`."""
    protected = [*inputs, *model.recipe.files]
    check_table_output(output, protected)
    summary = ScanSummary()
    write_table(_join(list(_chunks(model, inputs, executor, summary))), output, protected, _provenance(model))
    return summary


def scan_to_memory(
    model: TrainedModel, inputs: Sequence[Input], executor: Executor | None = None
) -> pa.Table:
    return _join(list(_chunks(model, inputs, executor, ScanSummary())))


def _provenance(model: TrainedModel) -> dict[str, object]:
    return {"recipe": model.recipe.document(), **model.provenance}


def _chunks(
    model: TrainedModel, inputs: Sequence[Input], executor: Executor | None, summary: ScanSummary
) -> Iterator[pa.Table]:
    pieces = model.recipe.pool_source.component.pieces(inputs)
    results = (executor or LocalExecutor()).map(partial(_score, model), pieces)
    for table, numbered, notes in progress(results, "Scoring the pool"):
        if numbered:
            table = table.set_column(0, table.field(0), pa.array(summary.rows + np.arange(1, len(table) + 1)))
        summary.rows += len(table)
        summary.scored += len(table) - table.column(table.num_columns - 1).null_count
        for entry in table["flags"].value_counts().to_pylist():
            summary.flags.update(dict.fromkeys(filter(None, entry["values"].split(";")), entry["counts"]))
        summary.notes += [note for note in notes if note not in summary.notes][: 20 - len(summary.notes)]
        yield table


def _score(model: TrainedModel, piece: Piece) -> tuple[pa.Table, bool, tuple[str, ...]]:
    stars = piece()
    return model.score(stars), stars.numbered, stars.notes


def _join(tables: list[pa.Table]) -> pa.Table:
    if len({table.field(0).type for table in tables}) > 1:
        as_text = tables[0].field(0).with_type(pa.string())
        tables = [table.set_column(0, as_text, table["id"].cast(pa.string())) for table in tables]
    return pa.concat_tables(tables, promote_options="default")
