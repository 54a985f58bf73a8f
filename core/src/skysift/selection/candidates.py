"""From a model and its scores to the catalogue."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from skysift.domain import OUTSIDE
from skysift.select_options import Select
from skysift.selection.catalogue import star_table, with_columns
from skysift.selection.census import Census
from skysift.selection.claims import Claims, Evidence
from skysift.selection.explanation import explain
from skysift.selection.follow_up import read_follow_up
from skysift.selection.forecast import Forecast
from skysift.selection.mismatch import find_mismatch
from skysift.selection.pool import Pool
from skysift.selection.random_sample import follow_up_order
from skysift.selection.ranking import Aim, Ranked
from skysift.selection.result import Selection
from skysift.selection.statement import cautions, statement
from skysift.selection.summary import after_follow_up, figures, grounds
from skysift.tables import Catalogue, Input
from skysift.tables.star_columns import has_flag
from skysift.trained import TrainedModel


def choose_candidates(model: TrainedModel, scores: Catalogue, inputs: Sequence[Input] = ()) -> Selection:
    """Apply the model's `[select]` table. `inputs` is the pool behind the scores, if it can be reread."""
    aim, options = Aim.of(model), model.recipe.select
    pool = Pool.read(aim, scores)
    merit = pool.ranked.merit
    allowed = options.allowed(merit[pool.new])
    evidence = _evidence(aim, pool, allowed)
    claims = evidence.claims(allowed, options.purity) if evidence else Claims(allowed)
    chosen = pool.new[: claims.length]
    order = follow_up_order(len(chosen), model.recipe.seed)
    follow_up = read_follow_up(aim, pool, chosen, order)
    claims = after_follow_up(claims, follow_up)
    listed, outside = _places(options, pool, chosen)

    summary: dict[str, Any] = {
        "rule": options.rule[0],
        "asked": options.rule[1],
        "searched_for": None if aim.sought is None else model.task.classes[aim.sought],
        "searched": pool.census.inside.size,
        "not_searched": pool.not_searched,
        "new": int((~pool.known[listed]).sum()),
        "known": int(pool.known[listed].sum()),
        "outside_domain": len(outside),
        "threshold": float(merit[listed[-1]] * (-1 if options.lowest else 1)) if len(listed) else None,
        **figures(claims, follow_up),
        **grounds(evidence, claims, options.purity),
    }
    table = star_table(aim, pool, listed)
    if evidence:
        # Beside a measured purity, or none, the forecast's columns would contradict the headline.
        forecast = evidence.forecast if claims.purity else None
        table = _with_forecast(table, forecast, merit[listed], np.isin(listed, chosen), order)
    rows = pool.ranked.row[listed]
    ids, best_merit = pool.identities.id.take(rows), pool.rows["merit"].to_numpy()[rows]
    why, stars, missed = explain(aim, inputs, ids, best_merit)

    warnings = [*cautions(summary, options), *pool.warnings, *_pool_warnings(pool, len(chosen))]
    if options.follow_up and not follow_up:
        warnings.append("No follow-up verdict is for a new star here. Select as you did to observe.")
    if missed:
        warnings.append(f"{missed:,} candidates are not explained: the pool is gone or has changed.")
    words = {"statement": [*statement(summary), *pool.notes], "warnings": warnings}
    return Selection(with_columns(table, **why), star_table(aim, pool, outside), words | summary, stars)


def _evidence(aim: Aim, pool: Pool, allowed: int) -> Evidence | None:
    """None for regression, which has no purity."""
    model, training, options = aim.model, aim.model.training, aim.model.recipe.select
    if aim.sought is None:
        return None
    regions = model.domain.state["regions"]
    ranked = Ranked.combine(aim, training.identity, aim.from_model(training.score), regions)
    positive = ranked.any_row(training.y == aim.sought)
    positives, negatives = (Census.of(ranked.merit[one], ranked.region[one]) for one in (positive, ~positive))
    well_scoring = int((pool.ranked.merit[pool.new] >= np.median(positives.merit)).sum())
    return Evidence(
        pool.census,
        positives,
        negatives,
        background=model.has_background,
        stated_prevalence=options.prevalence,
        lost=model.provenance["positives_lost"] / max(model.provenance["positives"], 1),
        mismatch=find_mismatch(aim, pool, [well_scoring, 0 if options.purity else allowed]),
    )


def _with_forecast(
    table: pa.Table, forecast: Forecast | None, merit: np.ndarray, new: np.ndarray, order: np.ndarray
) -> pa.Table:
    """The known stars among the rows count in no estimate, and are not to be followed up."""
    chance, q_value, place = np.full((3, len(table)), np.nan)
    place[new] = order
    if forecast:
        lengths = np.arange(1, new.sum() + 1)
        chance, q_value[new] = forecast.probability(merit), 1 - forecast.finds(lengths) / lengths
    return with_columns(table, pool_probability=chance, q_value=q_value, follow_up_order=place)


def _pool_warnings(pool: Pool, length: int) -> Iterator[str]:
    if length == len(pool.new) and pool.rest.size:
        yield f"The list stops at {length:,} stars, the most that is kept. Split the pool."
    if pool.not_searched["outside_domain"] <= pool.census.inside.size:
        return
    if has_flag(pool.rows["flags"], "unseen_missing_bands").mean() > 0.5:
        yield (
            "Most stars lack bands that no labelled star lacked (unseen_missing_bands). Train without those."
        )
    else:
        yield "Most stars are outside the training domain. Check the pool's columns and units."


def _places(options: Select, pool: Pool, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The catalogue's stars, and the unknown ones outside the domain that score as well."""
    merit, rule = pool.ranked.merit, options.rule[0]
    cut = merit[chosen[-1]] if len(chosen) else np.inf
    if len(chosen) != options.budget:
        cut = {"purity": cut, "margin": options.margin, "top": -np.inf}[rule]
    outside = np.flatnonzero(~pool.known & (pool.ranked.region == OUTSIDE) & (merit >= cut))
    outside = outside[: options.budget] if cut == -np.inf else outside
    others = np.flatnonzero(pool.known & (merit >= cut))
    if rule == "top" and not len(chosen) + len(others):
        others = outside
    # A budget is spent on new stars. The others only fill the places left empty.
    others = others[: options.budget - len(chosen)] if options.budget else others
    return np.union1d(chosen, others), np.setdiff1d(outside, others)
