"""One round of a search: learn the verdicts, rank the pool again, and list the next stars.

It gives the list that `run` would, without testing the model, saving the scores or drawing the report.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from skysift import (
    InputError,
    OutputKind,
    Pipeline,
    RecipeLike,
    ScoredChunk,
    Settings,
    TrainedModel,
    load_recipe,
    prepare,
)
from skysift.tables import (
    ChunkJoiner,
    available_cores,
    check_table_output,
    has_provenance,
    numbers,
    open_catalogues,
    to_astropy,
    with_column,
    write_table,
)
from skysift_few_stars.pool_cache import cached_pool_source
from skysift_search.candidates.columns import star_table
from skysift_search.candidates.options import select_options
from skysift_search.candidates.scored_pool import ScoredPool

if TYPE_CHECKING:
    from astropy.table import Table

USUAL_ROUND = 20
# Only this many more of the best rows are compared with the known stars, unless they are not enough.
SPARE_ROWS = 10_000
MOST_THREADS = 8
ROUNDS = OutputKind("next", lambda path: has_provenance(path, "round"))


def next_stars(
    recipe: RecipeLike,
    output: str | Path | None = None,
    *,
    top: int = USUAL_ROUND,
    pool: Any = None,
    settings: Settings | None = None,
) -> "Table":
    """The best stars that are neither known nor observed, with a blank column `confirmed`."""
    loaded = load_recipe(recipe, {**(settings or {}), "select.top": top}, pool=pool)
    if not loaded.pool.path:
        raise InputError("pool.path: name the stars to search, in the recipe or with --set pool.path=FILE.")
    if output:
        check_table_output(Path(output), loaded.files)
        ROUNDS.check(Path(output))
    source = cached_pool_source(loaded)
    labelled = prepare(replace(loaded, pool_source=source))
    if labelled.task.kind != "binary":
        raise InputError("next: needs a search for one class. Name it with data.positive, or use `run`.")
    model = Pipeline(loaded, labelled, test=False).fit()
    ranked = _ranked(replace(model, recipe=replace(model.recipe, pool_source=source)), top)

    stars = star_table(ranked, ranked.new[:top]).drop_columns(["probability", "status", "known_as"])
    meaning = "Your verdict: 1, 0 or blank"
    stars = with_column(stars, "confirmed", pa.nulls(len(stars), pa.int64()), meaning, ucd="meta.code")
    summary = {
        "model": model.recipe.model.name,
        "positives": len(np.unique(labelled.star[labelled.y == 1])),
        "rejected": len(np.unique(labelled.star[labelled.observed & (labelled.y == 0)])),
        "notes": model.provenance.notes,
        "warnings": [*ranked.warnings, *ranked.beside_known(ranked.new[:top])],
    }
    if output:
        write_table(stars, output, loaded.files, {"round": summary, "recipe": model.recipe.document()})
        ROUNDS.keep_receipt(Path(output))
    table = to_astropy(stars)
    table.meta.update(summary)
    return table


def _ranked(model: TrainedModel, top: int) -> ScoredPool:
    def among_the_best(most: int | None) -> ScoredPool:
        return ScoredPool.read(model, next(open_catalogues([_best_rows(model, most)])))

    # A star's visits are averaged, and a cut is read beside the scores, so those need every row.
    if model.out_of_fold.stars.visits or select_options(model.recipe).where:
        return among_the_best(None)
    ranked = among_the_best(top + SPARE_ROWS)
    return ranked if len(ranked.new) >= top or len(ranked.rows) < top + SPARE_ROWS else among_the_best(None)


def _best_rows(model: TrainedModel, most: int | None) -> pa.Table:
    """The pool's scores in its own order, cut down to the best `most` rows and any that tie with them."""
    joiner, kept = ChunkJoiner(), list[pa.Table]()
    for chunk in _scored_chunks(model):
        kept.append(joiner.add(chunk.table, chunk.numbered))
        if most and sum(map(len, kept)) > most:
            scores = [np.nan_to_num(numbers(table["score"], "score"), nan=-np.inf) for table in kept]
            least = np.partition(np.concatenate(scores), -most)[-most]
            best = (table.filter(score >= least) for table, score in zip(kept, scores, strict=True))
            kept = [table for table in best if len(table)]
    return pa.concat_tables(map(joiner.conform, kept))


def _scored_chunks(model: TrainedModel) -> Iterator[ScoredChunk]:
    """Threads are used, as worker processes would take longer to start than a round takes."""
    pieces, threads = model.pool_pieces(model.recipe.pool.path), min(available_cores(), MOST_THREADS)
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        while some := list(islice(pieces, 2 * threads)):
            yield from pool.map(model.score_piece, some)
