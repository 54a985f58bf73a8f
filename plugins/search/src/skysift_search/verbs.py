"""`predict`, `select` and `run` as Python functions. They are used as `skysift.NAME`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from skysift import Executor, RecipeLike, Settings, TrainedModel, as_inputs, as_output, load, load_recipe
from skysift.tables import check_output, read_table, to_astropy
from skysift_search.candidates.from_file import select_from_scores
from skysift_search.run.search import run_search
from skysift_search.scan.scan import scan_to_file, scan_to_memory
from skysift_search.scan.score_tables import with_score_types
from skysift_search.scan.summary import ScanSummary
from skysift_search.workers.choice import choose_executor

if TYPE_CHECKING:
    from astropy.table import Table


def predict(
    model: str | Path | TrainedModel,
    pool: Any,
    output: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    settings: Settings | None = None,
) -> "Table":
    """One row of scores for each row of the pool, in order."""
    executor = choose_executor(workers, scheduler)
    if output is None:
        return to_astropy(scan_to_memory(load(model).for_pool(settings), as_inputs(pool), executor))
    write_scores(model, pool, Path(output), executor, settings)
    return to_astropy(with_score_types(read_table(output)))


def write_scores(
    model: str | Path | TrainedModel, pool: Any, output: Path, executor: Executor, settings: Settings | None
) -> ScanSummary:
    """`predict` without reading the scores back, since they may not fit in memory."""
    if not isinstance(model, TrainedModel):
        check_output(output, [Path(model)])
    return scan_to_file(load(model).for_pool(settings), as_inputs(pool), output, executor)


def select(
    model: str | Path | TrainedModel,
    scores: Any,
    output: str | Path | None = None,
    *,
    settings: Settings | None = None,
    **options: Any,
) -> "Table":
    """The candidates, with the summary as `meta`. `options` are the keys of `[select]`, such as `purity`.

    Stars outside the training domain are written beside `output`.
    """
    selection = select_from_scores(model, scores, output, settings or {}, options)
    candidates = to_astropy(selection.candidates)
    candidates.meta = selection.document()
    return candidates


def run(
    recipe: RecipeLike,
    output: str | Path,
    *,
    data: Any = None,
    pool: Any = None,
    workers: int | None = None,
    scheduler: str | None = None,
    settings: Settings | None = None,
) -> "Table":
    """The whole search, into the folder `output`. Returns the candidates; `meta` is `metrics.json`."""
    loaded = load_recipe(recipe, settings, data=data, pool=pool)
    search = run_search(loaded, as_output(output), choose_executor(workers, scheduler))
    candidates = to_astropy(search.candidates)
    candidates.meta = search.summary()
    return candidates
