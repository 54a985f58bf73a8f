"""Applies `select.where`, reading the pool again if the scores lack a column that it names."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from skysift import InputError, TrainedModel, progress
from skysift.tables import Catalogue, join_cells, text
from skysift_search.candidates.options import select_options
from skysift_search.cuts.steps import columns_of, parsed

# The columns of a table of scores that mean the same in a cut. A pool may have its own column `class`.
OF_SCORES = ("ra", "dec", "score", "probability", "value", "value_low", "value_high")


def tables_with_cut(
    model: TrainedModel, scores: Catalogue, columns: list[str]
) -> Iterator[tuple[pa.Table, np.ndarray]]:
    """The chunks of a table of scores, each with the mask of its rows that pass the cut."""
    if not (condition := select_options(model.recipe).where):
        yield from ((table, np.ones(len(table), bool)) for table in scores.tables(columns))
        return
    cut = parsed(condition, condition=True)
    own = [name for name in cut.names if name in OF_SCORES and name in scores.schema.names]
    others = [name for name in cut.names if name not in own]
    pool = _RowReader(_pool_columns(model, others)) if others else None
    for table in scores.tables(list(dict.fromkeys([*columns, *own]))):
        cells = {name: table[name].combine_chunks() for name in own}
        if pool:
            cells |= pool.next_rows(table["id"], others)
        yield table.select(columns), cut.holds(cells, len(table))


def check_list_cut(model: TrainedModel) -> None:
    """Try the cut on the pool's first chunk, so that a wrong name is found before a long scan."""
    if condition := select_options(model.recipe).where:
        names = parsed(condition, condition=True).names
        next(_pool_columns(model, [name for name in names if name not in OF_SCORES]), None)


def _pool_columns(model: TrainedModel, names: list[str]) -> Iterator[pa.Table]:
    source, inputs = model.pool_source, model.recipe.pool.path
    if not inputs:
        raise InputError(
            f"select.where: {names[0]} is a column of the pool, and these scores do not say where that is. "
            "Name it with --set pool.path=FILE."
        )
    for stars in progress(source.read_batches(inputs, source.lacking(inputs, names)), "Cutting the list"):
        cells = columns_of(stars)
        yield pa.table([stars.id, *(cells[name] for name in names)], names=["", *names])


class _RowReader:
    """Hands out the pool's rows in runs of any length, since the scores are in chunks of their own."""

    def __init__(self, tables: Iterable[pa.Table]) -> None:
        self.tables = iter(tables)
        self.rest: pa.Table | None = None

    def next_rows(self, ids: pa.ChunkedArray, names: list[str]) -> dict[str, pa.Array]:
        parts, wanted = [], len(ids)
        while wanted and (table := self.rest or next(self.tables, None)) is not None:
            parts.append(table[:wanted])
            self.rest, wanted = table[wanted:], wanted - len(parts[-1])
        read = [part[""] for part in parts]
        if wanted or (parts and not join_cells([text(one) for one in read]).equals(text(ids))):
            raise InputError(
                "select.where: the pool's rows are no longer those of the scores, in their order. "
                "Run `skysift predict` again, and select from the table as it wrote it."
            )
        return {
            name: join_cells([part[name].combine_chunks() for part in parts] or [pa.nulls(0)])
            for name in names
        }
