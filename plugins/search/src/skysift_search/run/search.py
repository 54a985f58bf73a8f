"""The whole job: evaluate, train, score the pool, select, and write everything to one folder."""

import logging
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from skysift import Entry, Executor, InputError, Labelled, Pipeline, Recipe, TrainedModel, installed
from skysift.tables import describe_inputs, open_catalogues, require_files, writing_folder
from skysift_search.candidates.choose import choose_candidates
from skysift_search.candidates.list_cut import check_list_cut
from skysift_search.candidates.options import select_options
from skysift_search.candidates.ranking import Ranking
from skysift_search.candidates.selection import Selection
from skysift_search.labels.known_lists import KnownList
from skysift_search.run.results_folder import CANDIDATES, MODEL, SCORES, ResultsFolder, checksums
from skysift_search.scan.scan import scanned
from skysift_search.scan.score_tables import provenance_of
from skysift_search.scan.summary import ScanSummary


@dataclass(frozen=True)
class Search:
    """A finished search, as an `Output` sees it."""

    model: TrainedModel
    labelled: Labelled
    scores: Path
    pool: ScanSummary
    pool_inputs: list[dict[str, str]]
    selection: Selection
    failed_outputs: tuple[str, ...] = ()
    output_files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file that an `Output` wrote, by which the next run knows it."""

    @property
    def candidates(self) -> pa.Table:
        return self.selection.candidates

    def summary(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        pool = asdict(self.pool) | {"flags": dict(self.pool.flags), "inputs": self.pool_inputs}
        # A resumed search writes the same files as an unbroken one.
        del pool["resumed"]
        parts = {"pool": pool, "selection": self.selection.document(), "outputs": self.output_files}
        return self.model.summary() | parts


def run_search(recipe: Recipe, path: Path, executor: Executor) -> Search:
    inputs, folder = recipe.pool.path, ResultsFolder(path, recipe)
    # Whatever would stop the selection or the writing must do so before the scan, which may take hours.
    folder.check()
    _check_inputs(recipe)
    pipeline = Pipeline(recipe)
    model = pipeline.fit()
    # This refuses the keys of [select] that do not suit the model.
    Ranking.of(model)
    check_list_cut(model)
    with scanned(model, inputs, path / SCORES, executor) as (scores, pool):
        drafts = scores.parent
        try:
            selection = choose_candidates(model, next(open_catalogues([scores])), inputs)
            selection.write(drafts / CANDIDATES, (), provenance_of(model))
            model.save(drafts / MODEL)
            folder.write_recipe(model.recipe, drafts)
            result = Search(model, pipeline.labelled, path / SCORES, pool, describe_inputs(inputs), selection)
            summary = result.summary()
            folder.replace_run(drafts)
        except InputError as error:
            raise InputError(
                f"{error}\nThe finished scan is kept. While the model and the pool's files stay the same, "
                f"the next run into {path} resumes from it."
            ) from error
        folder.write_metrics(summary)
    for entry in installed().of_kind("output"):
        result = _write_output(entry, result, folder)
    return result


def _check_inputs(recipe: Recipe) -> None:
    source = recipe.pool_source.component
    if not recipe.pool.path:
        raise InputError("pool.path: name the stars to search, in the recipe or with --set pool.path=FILE.")
    require_files(recipe.pool.path)
    for known in select_options(recipe).known:
        source.read_list(known)
    for verdicts in select_options(recipe).follow_up:
        KnownList.of_verdicts(verdicts, source)


def _write_output(entry: Entry, result: Search, folder: ResultsFolder) -> Search:
    """Write one output, and return the search with its files or its failure noted."""
    try:
        with writing_folder(folder.path, folder.recipe.files) as drafts:
            entry.load()().write(result, drafts)
            withheld = folder.withhold_clashes(drafts)
            done = replace(
                result,
                output_files=result.output_files | checksums(drafts),
                failed_outputs=(*result.failed_outputs, *withheld),
            )
            # The files are listed before they are moved in, so the next run knows them even after a kill.
            folder.write_metrics(done.summary())
    except Exception as error:
        logging.getLogger(__name__).warning(
            "The tables in %s were written, but the output %r failed: %s",
            *(folder.path, entry.name, error),
            exc_info=not isinstance(error, InputError),
        )
        return replace(result, failed_outputs=(*result.failed_outputs, entry.name))
    return done
