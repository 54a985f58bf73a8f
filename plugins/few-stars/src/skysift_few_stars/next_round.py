"""One round of a search: learn the verdicts, rank the pool again, and list the next stars.

It gives the list that `run` would, without testing the model, saving the scores or drawing the report.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from skysift import (
    InputError,
    OutputKind,
    Pipeline,
    Recipe,
    RecipeLike,
    Settings,
    TrainedModel,
    load_recipe,
    prepare,
)
from skysift.tables import (
    check_table_output,
    has_provenance,
    open_catalogues,
    to_astropy,
    with_column,
    write_table,
)
from skysift_few_stars.best_rows import best_rows
from skysift_few_stars.pool_cache import cached_pool_source
from skysift_search.candidates.columns import star_table
from skysift_search.candidates.options import select_options
from skysift_search.candidates.scored_pool import ScoredPool

if TYPE_CHECKING:
    from astropy.table import Table

USUAL_ROUND = 20
# Only this many more of the best rows are compared with the known stars, unless they are not enough.
SPARE_ROWS = 10_000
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
    stars, summary = next_round(load_recipe(recipe, settings, pool=pool), output, top)
    table = to_astropy(stars)
    table.meta.update(summary)
    return table


def next_round(recipe: Recipe, output: str | Path | None, top: int) -> tuple[pa.Table, dict[str, Any]]:
    """The list, and a summary of what was learned."""
    loaded = load_recipe(recipe, {"select.top": top})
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
    return stars, summary


def _ranked(model: TrainedModel, top: int) -> ScoredPool:
    def among_the_best(most: int | None) -> ScoredPool:
        return ScoredPool.read(model, next(open_catalogues([best_rows(model, most)])))

    # A star's visits are averaged, and a cut is read beside the scores, so those need every row.
    if model.out_of_fold.stars.visits or select_options(model.recipe).where:
        return among_the_best(None)
    ranked = among_the_best(top + SPARE_ROWS)
    return ranked if len(ranked.new) >= top or len(ranked.rows) < top + SPARE_ROWS else among_the_best(None)
