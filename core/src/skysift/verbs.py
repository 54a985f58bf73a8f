"""The verbs as Python functions: paths, astropy Tables or DataFrames in, astropy Tables out."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from skysift.errors import InputError
from skysift.executors import choose_executor
from skysift.inspection import read_as_understood
from skysift.manual import commented_recipe, listing
from skysift.model_file import check_model_output
from skysift.options import as_inputs
from skysift.output_kinds import OutputKind
from skysift.own_tables import has_provenance
from skysift.pipeline import Pipeline
from skysift.recipe import Recipe, load_recipe
from skysift.scan import scan, scan_to_memory
from skysift.search import search
from skysift.settings import Settings
from skysift.tables import check_table_output, read_table, to_astropy, write_table
from skysift.tables.star_columns import measurement_columns, with_score_types
from skysift.trained import TrainedModel, load
from skysift.whole_files import writing

if TYPE_CHECKING:
    from astropy.table import Table

RecipeLike = str | Path | Mapping[str, Any] | Recipe

INSPECTED_ROWS = OutputKind("inspect", lambda path: has_provenance(path, "source"))


def list_installed(kind: str | None = None) -> "Table":
    """Every component, recipe and command, or those of one kind."""
    return to_astropy(pa.Table.from_pylist(listing(kind)))


def init(recipe: str, output: str | Path | None = None) -> str:
    """A built-in recipe as commented TOML, also written to `output`, which must not exist yet."""
    text = commented_recipe(recipe)
    if output:
        if Path(output).exists():
            raise InputError(f"{output}: exists, and may hold your edits. Remove it or choose another name.")
        with writing(Path(output)) as draft:
            draft.write_text(text, encoding="utf-8")
    return text


def inspect(
    inputs: Any,
    output: str | Path | None = None,
    *,
    source: str | None = None,
    settings: Settings | None = None,
) -> "Table":
    """The rows as a source reads them. `meta` holds the source, what it matched and the flag counts."""
    files = as_inputs(inputs)
    if output:
        check_table_output(Path(output), files)
        INSPECTED_ROWS.check(Path(output))
    name, stars = read_as_understood(files, source, settings or {})
    rows, understood = measurement_columns(stars), {"source": name, "notes": stars.notes}
    if output:
        write_table(rows, output, files, understood)
        INSPECTED_ROWS.keep_receipt(Path(output))
    table = to_astropy(rows)
    table.meta.update(understood, flags=stars.flag_counts())
    return table


def train(
    recipe: RecipeLike,
    output: str | Path | None = None,
    *,
    data: Any = None,
    settings: Settings | None = None,
) -> TrainedModel:
    """Fit a recipe, and save it if `output` is given. `data` stands for `data.path`."""
    loaded = load_recipe(recipe, _with_tables(settings, data=data))
    if output is not None:
        check_model_output(_as_output(output), loaded.files)
    model = Pipeline(loaded).fit()
    if output is not None:
        model.save(output)
    return model


def evaluate(recipe: RecipeLike, *, data: Any = None, settings: Settings | None = None) -> "Table":
    """A row for each metric, with `value`, `low` and `high`. `meta` holds what `evaluate --json` prints."""
    summary = train(recipe, data=data, settings=settings).summary()
    table = to_astropy(
        pa.Table.from_pylist([{"metric": name, **row} for name, row in summary["metrics"].items()])
    )
    table.meta.update(summary)
    table.add_index("metric")
    return table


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
    trained, executor = load(model).for_pool(settings), choose_executor(workers, scheduler)
    if output is None:
        return to_astropy(scan_to_memory(trained, as_inputs(pool), executor))
    scan(trained, as_inputs(pool), Path(output), executor)
    return to_astropy(with_score_types(read_table(output)))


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
    loaded = load_recipe(recipe, _with_tables(settings, data=data, pool=pool))
    result = search(loaded, _as_output(output), choose_executor(workers, scheduler))
    candidates = to_astropy(result.candidates)
    candidates.meta = result.summary()
    return candidates


def _as_output(output: Any) -> Path:
    if not isinstance(output, str | PathLike):
        raise InputError("The second argument is the path to write. Give the labelled stars as data=...")
    return Path(output)


def _with_tables(settings: Settings | None, **tables: Any) -> Settings:
    return {
        **(settings or {}),
        **{f"{name}.path": table for name, table in tables.items() if table is not None},
    }
