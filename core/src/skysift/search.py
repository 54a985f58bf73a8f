"""The whole job: evaluate, train, score the pool, select, and write everything to one folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from skysift.components import Executor
from skysift.errors import InputError
from skysift.pipeline import Pipeline
from skysift.recipe import Recipe
from skysift.registry import installed
from skysift.scan import ScanSummary, scan
from skysift.selection.result import Selection
from skysift.tables import require_files, write_table
from skysift.trained import TrainedModel
from skysift.whole_files import check_output, writing_folder

WRITTEN = ("candidates.fits", "scores.parquet", "model.skysift", "metrics.json", "recipe.toml")


@dataclass(frozen=True)
class Search:
    """A finished search, as an `Output` sees it."""

    model: TrainedModel
    scores: Path
    pool: ScanSummary
    selection: Selection

    @property
    def candidates(self) -> pa.Table:
        return self.selection.candidates

    def summary(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        pool = asdict(self.pool) | {"flags": dict(self.pool.flags)}
        return {**self.model.summary(), "pool": pool, "selection": self.selection.summary}


def search(recipe: Recipe, folder: Path, executor: Executor | None = None) -> Search:
    if not recipe.pool.path:
        raise InputError("pool.path: name the stars to search, in the recipe or with --set pool.path=FILE.")
    require_files(recipe.pool.path)
    for name in WRITTEN:
        check_output(folder / name, recipe.files)
    model = Pipeline(recipe).fit()
    with writing_folder(folder, recipe.files) as drafts:
        scores = drafts / "scores.parquet"
        pool = scan(model, recipe.pool.path, scores, executor)
        table = pq.read_table(scores)
        ranked = table.sort_by([(table.column_names[-1], "descending")]).slice(0, recipe.select.top or 100)
        selection = Selection(ranked, ranked[:0], {})
        result = Search(model, scores, pool, selection)
        write_table(ranked, drafts / "candidates.fits")
        model.save(drafts / "model.skysift")
        (drafts / "metrics.json").write_text(json.dumps(result.summary(), indent=2), encoding="utf-8")
        (drafts / "recipe.toml").write_text(model.recipe.to_toml(), encoding="utf-8")
        for entry in installed().of_kind("output"):
            entry.load()().write(result, drafts)
    return Search(model, folder / "scores.parquet", pool, selection)
