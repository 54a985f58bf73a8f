"""The whole job: evaluate, train, score the pool, select, and write everything to one folder."""

import json
import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from skysift.components import Executor
from skysift.errors import InputError
from skysift.pipeline import Pipeline
from skysift.preparation import Labelled
from skysift.provenance import describe_inputs
from skysift.recipe import Recipe
from skysift.registry import installed
from skysift.scan import ScanSummary, scan
from skysift.selection.candidates import choose_candidates
from skysift.selection.ranking import Aim
from skysift.selection.result import Selection
from skysift.tables import open_catalogues, require_files
from skysift.trained import TrainedModel
from skysift.whole_files import check_output, writing_folder

WRITTEN = ("candidates.fits", "scores.parquet", "model.skysift", "metrics.json", "recipe.toml")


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

    @property
    def candidates(self) -> pa.Table:
        return self.selection.candidates

    def summary(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        pool = asdict(self.pool) | {"flags": dict(self.pool.flags), "inputs": self.pool_inputs}
        # A resumed search writes the same files as an unbroken one.
        del pool["resumed"]
        return {**self.model.summary(), "pool": pool, "selection": self.selection.summary}


def search(recipe: Recipe, folder: Path, executor: Executor | None = None) -> Search:
    inputs, options = recipe.pool.path, recipe.select
    if not inputs:
        raise InputError("pool.path: name the stars to search, in the recipe or with --set pool.path=FILE.")
    require_files([*inputs, *options.follow_up])
    for name in WRITTEN:
        check_output(folder / name, recipe.files)
    # Whatever would stop the selection must do so before the scan, which may take hours.
    for known in options.known:
        recipe.pool_source.component.read_list(known)
    pipeline = Pipeline(recipe)
    model = pipeline.fit()
    Aim.of(model)
    with writing_folder(folder, recipe.files) as drafts:
        scores = drafts / "scores.parquet"
        pool = scan(model, inputs, scores, executor, resume_as=folder / scores.name)
        selection = choose_candidates(model, next(open_catalogues([scores])), inputs)
        result = Search(model, pipeline.labelled, scores, pool, describe_inputs(inputs), selection)
        selection.write(drafts / "candidates.fits", (), model.account(), replaces=folder / "candidates.fits")
        model.save(drafts / "model.skysift")
        (drafts / "metrics.json").write_text(json.dumps(result.summary(), indent=2), encoding="utf-8")
        (drafts / "recipe.toml").write_text(model.recipe.to_toml(), encoding="utf-8")
    result = replace(result, scores=folder / scores.name)
    return replace(result, failed_outputs=tuple(_write_outputs(result, folder)))


def _write_outputs(result: Search, folder: Path) -> Iterator[str]:
    """Yields the names of those that fail. The tables are safe by now, and one failure stops no other."""
    for entry in installed().of_kind("output"):
        try:
            with writing_folder(folder, result.model.recipe.files) as drafts:
                entry.load()().write(result, drafts)
        except Exception as error:
            logging.getLogger(__name__).warning(
                "The tables in %s are whole, but the output %r failed, so any there is an older run's: %s",
                *(folder, entry.name, error),
                exc_info=not isinstance(error, InputError),
            )
            yield entry.name
