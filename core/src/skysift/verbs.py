"""The verbs as Python functions: paths, astropy Tables or DataFrames in, astropy Tables out."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from skysift.contracts.options import as_inputs
from skysift.data.to_tables import measurement_columns
from skysift.errors import InputError
from skysift.inspection import read_as_understood
from skysift.model.model_file import check_model_output
from skysift.model.trained_model import TrainedModel, load
from skysift.pipeline import Pipeline
from skysift.plugins.describe import commented_recipe, listing
from skysift.plugins.registry import installed
from skysift.recipe.parsing import RecipeLike, load_recipe
from skysift.recipe.settings import Settings
from skysift_tables import OutputKind, check_table_output, has_provenance, to_astropy, write_table, writing

if TYPE_CHECKING:
    from astropy.table import Table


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
    loaded = load_recipe(recipe, settings, data=data)
    if output is not None:
        check_model_output(as_output(output), loaded.files)
    model = Pipeline(loaded).fit()
    if output is not None:
        model.save(output)
    return model


def evaluate(recipe: RecipeLike, *, data: Any = None, settings: Settings | None = None) -> "Table":
    """A row for each metric, with `value`, `low` and `high`. `meta` holds what `evaluate --json` prints."""
    summary = train(recipe, data=data, settings=settings).summary(with_metrics=True)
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
    """One row of scores for each row of the pool, in order.

    Writing a file and using several processes take the plugin `search`.
    """
    needs_search = output is not None or workers is not None or scheduler is not None
    if not needs_search and not any(entry.name == "predict" for entry in installed().of_kind("command")):
        return load(model).for_pool(settings).predict(pool)
    scan = installed().python_verb("predict")
    return scan(model, pool, output, workers=workers, scheduler=scheduler, settings=settings)


def as_output(output: Any) -> Path:
    """The path that a verb is to write. It catches a table given in that place by mistake."""
    if not isinstance(output, str | PathLike):
        raise InputError("The second argument is the path to write. Give the labelled stars as data=...")
    return Path(output)
