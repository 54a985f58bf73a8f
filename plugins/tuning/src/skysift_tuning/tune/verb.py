"""`skysift.tune`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import optuna

from skysift import OutputKind, Pipeline, RecipeLike, Settings, load_recipe
from skysift.tables import check_output, to_astropy, writing
from skysift_tuning.fitter import Fitter
from skysift_tuning.tune.options import Tune
from skysift_tuning.tune.result import HEADING, Tuned
from skysift_tuning.tune.search import Search
from skysift_tuning.tune.space import space_of

if TYPE_CHECKING:
    from astropy.table import Table


def _is_tuned_recipe(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(HEADING)) == HEADING.encode()


TUNED_RECIPE = OutputKind("tune", _is_tuned_recipe)


def tune(
    recipe: RecipeLike,
    output: str | Path | None = None,
    *,
    trials: int | None = None,
    seconds: float | None = None,
    data: Any = None,
    settings: Settings | None = None,
    workers: int | None = None,
) -> "Table":
    """Return a row for each trial.

    The table's `meta` holds the best `settings`, the tuned `recipe` and its `metrics` on the held-out stars.
    `output` gets the tuned recipe, and lets the search resume.
    """
    given = {"tune.trials": trials, "tune.seconds": seconds, "data.path": data}
    loaded = load_recipe(
        recipe, {**(settings or {}), **{key: one for key, one in given.items() if one is not None}}
    )
    # It is the options of [model] that are tuned, however few the positives.
    as_given = loaded
    loaded = load_recipe(loaded, {"few_examples": None}) if loaded.few_examples else loaded
    options, path = loaded.commands.get("tune", Tune()), Path(output) if output else None
    assert isinstance(options, Tune)
    if path:
        check_output(path, loaded.files)
        TUNED_RECIPE.check(path)
    search = Search(loaded, options, space_of(loaded, options.space))
    if (
        usual := Pipeline(as_given, search.plain.variant.reading.labelled).recipe.model.name
    ) != loaded.model.name:
        caution = "This tunes %s. With so few known stars the recipe itself uses %s, which may do better."
        logging.getLogger(__name__).warning(caution, loaded.model.name, usual)
    with Fitter(workers, path and path.with_name(f".{path.name}.fits")) as fitter, _quiet_optuna():
        search.run(fitter)
    tuned = Tuned(loaded, search)
    if path:
        with writing(path, loaded.files) as draft:
            draft.write_text(tuned.to_toml(), encoding="utf-8")
        TUNED_RECIPE.keep_receipt(path)
    table = to_astropy(tuned.table())
    table.meta.update(tuned.summary(), recipe=tuned.recipe)
    return table


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
