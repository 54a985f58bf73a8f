"""Selects from a table of scores that an earlier command wrote, with options given now."""

from itertools import islice
from pathlib import Path
from typing import Any

from skysift import InputError, Settings, TrainedModel, as_inputs, load
from skysift.tables import Catalogue, open_catalogues
from skysift_search.candidates.choose import choose_candidates
from skysift_search.candidates.options import select_options
from skysift_search.candidates.selection import Selection, check_candidates_output
from skysift_search.scan.score_tables import provenance_of

RULES = ("purity", "top", "margin")


def select_from_scores(
    model: str | Path | TrainedModel,
    scores: Any,
    output: str | Path | None,
    settings: Settings,
    options: dict[str, Any],
) -> Selection:
    given = {f"select.{key}": value for key, value in options.items() if value is not None}
    if "select.purity" in given and "select.top" in given:
        raise InputError("select: give a purity or a top, not both. The top comes with its expected purity.")
    asked, rules = {**settings, **given}, [f"select.{rule}" for rule in RULES]
    # A rule given now replaces the one that the model was trained with.
    cleared = dict.fromkeys(rules) if asked.keys() & set(rules) else {}
    tables = as_inputs(scores)
    catalogue, *more = islice(open_catalogues(tables), 2)
    if more:
        raise InputError("select: takes one table of scores. `skysift predict` joins many pools into one.")
    trained = _for_scores(load(model), catalogue).for_pool(cleared | asked)
    if all(getattr(select_options(trained.recipe), rule) is None for rule in RULES):
        raise InputError("select: say how to cut the list, as in --purity 0.8 or --top 50.")
    protected = [*tables, *trained.recipe.files, *([] if isinstance(model, TrainedModel) else [Path(model)])]
    if output:
        check_candidates_output(Path(output), protected)
    selection = choose_candidates(trained, catalogue, trained.recipe.pool.path)
    if output:
        selection.write(Path(output), protected, provenance_of(trained))
    return selection


def _for_scores(model: TrainedModel, scores: Catalogue) -> TrainedModel:
    """The model with the pool that the scores say they came from."""
    if "pool" not in scores.provenance:
        return model
    pool = scores.provenance["recipe"]["pool"] | {"path": scores.provenance["pool"]}
    return model.for_pool({f"pool.{key}": value for key, value in pool.items()})
