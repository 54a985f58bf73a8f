"""Scores a pool in this process, and keeps only its best rows."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from operator import call

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from skysift import Stars, TrainedModel, apply_fixed
from skysift.tables import ChunkJoiner, RowNumbers, available_cores, numbers

MOST_THREADS = 8
BATCH_ROWS = 2**15


def best_rows(model: TrainedModel, most: int | None) -> pa.Table:
    """The pool's scores in its own order, cut down to the best `most` rows and any that tie with them."""
    joiner, kept = ChunkJoiner(), list[pa.Table]()
    for table, numbered in _scored_chunks(model, most):
        # The joiner only checks the chunk here. Its rows have their numbers already.
        joiner.add(table, numbered)
        kept.append(table)
        if most and sum(map(len, kept)) > most:
            scores = [numbers(table["score"], "score") for table in kept]
            least = _least_of_best(np.concatenate(scores), most)
            best = (table.filter(score >= least) for table, score in zip(kept, scores, strict=True))
            kept = [table for table in best if len(table)] or [table[:0]]
    return pa.concat_tables(map(joiner.conform, kept))


def _scored_chunks(model: TrainedModel, most: int | None) -> Iterator[tuple[pa.Table, bool]]:
    """Threads are used, as worker processes would take longer to start than a round takes."""
    pieces, threads = model.pool_pieces(model.recipe.pool.path), min(available_cores(), MOST_THREADS)
    counter = RowNumbers()

    def numbered_through(stars: Stars) -> Stars:
        row_numbers = counter.next(len(stars))
        return replace(stars, id=row_numbers) if stars.numbered else stars

    def score(stars: Stars) -> tuple[pa.Table, bool]:
        return model.score(_promising(model, stars, most) if most else stars), stars.numbered

    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        while some := list(islice(pieces, 2 * threads)):
            yield from pool.map(score, map(numbered_through, pool.map(call, some)))


def _promising(model: TrainedModel, stars: Stars, most: int) -> Stars:
    """The chunk's best rows. Only they need their flags, which take longer than the scores."""
    only, *others = model.fold_models
    # With several fold models, a star's score depends on whether it is a labelled one.
    if others or len(stars) <= most:
        return stars
    score = np.full(len(stars), np.nan)
    for rows in np.split(np.arange(len(stars)), range(BATCH_ROWS, len(stars), BATCH_ROWS)):
        usable, flagged = apply_fixed(model.recipe.pool_steps, stars.take(rows))
        if len(usable):
            score[rows[flagged.usable]] = only.score(only.transform(usable).matrix)
    return stars.take(score >= _least_of_best(score, most))


def _least_of_best(scores: np.ndarray, most: int) -> float:
    return float(np.partition(np.nan_to_num(scores, nan=-np.inf), -most)[-most])
