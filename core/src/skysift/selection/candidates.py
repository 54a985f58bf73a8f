"""From a model and its scores to the catalogue."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from skysift.domain import OUTSIDE
from skysift.select_options import Select
from skysift.selection.catalogue import star_table, with_columns
from skysift.selection.explanation import explain
from skysift.selection.follow_up import measure_purity
from skysift.selection.pool import Pool
from skysift.selection.promise import Census, Promise
from skysift.selection.ranking import Aim, Ranked
from skysift.selection.result import Selection
from skysift.selection.statement import cautions, statement
from skysift.tables import Catalogue, Input
from skysift.trained import TrainedModel

ESTIMATES = ("purity", "true_finds", "completeness", "prevalence")
NO_ESTIMATES: dict[str, Any] = dict.fromkeys(ESTIMATES) | {"curve": []}
NO_CLAIMS = NO_ESTIMATES | dict.fromkeys(("measured_purity", "negatives", "supported", "shift"))


def choose_candidates(model: TrainedModel, scores: Catalogue, inputs: Sequence[Input] = ()) -> Selection:
    """Apply the model's `[select]` table. `inputs` is the pool behind the scores, if it can be reread."""
    aim, options = Aim.of(model), model.recipe.select
    pool = Pool.read(aim, scores)
    merit, warnings, promise = pool.ranked.merit, list(pool.warnings), _promise(aim, pool)
    length, claims = options.allowed(merit[pool.new]), dict[str, Any]()
    if promise:
        length, claims = promise.make(length, options.purity)
    elif options.purity:
        length = 0
    chosen = pool.new[:length]
    listed, outside = _places(options, pool, chosen)
    if length == len(pool.new) and len(pool.rest.merit):
        warnings.append(f"The list stops at {length:,} stars, the most that is kept. Split the pool.")
    searched = int(pool.census.inside.stars.sum())
    if pool.not_searched["outside_domain"] > searched:
        warnings.append(
            "Most stars lack bands that no labelled star lacked (unseen_missing_bands). Train without those."
            if np.mean(pc.match_substring(pool.rows["flags"], "unseen_missing_bands")) > 0.5
            else "Most stars are outside the training domain. Check the pool's columns and units."
        )

    summary: dict[str, Any] = {
        "rule": options.rule[0],
        "asked": options.rule[1],
        "searched_for": None if aim.sought is None else model.task.classes[aim.sought],
        "searched": searched,
        "not_searched": pool.not_searched,
        "new": int((~pool.known[listed]).sum()),
        "known": int(pool.known[listed].sum()),
        "outside_domain": len(outside),
        "threshold": float(merit[listed[-1]] * (-1 if options.lowest else 1)) if len(listed) else None,
        **(NO_CLAIMS | claims),
    }
    if options.follow_up:
        observed, source = pool.identities.take(pool.ranked.row[chosen]), model.recipe.pool_source.component
        measured = summary["measured_purity"] = measure_purity(observed, options.follow_up, source)
        if not measured:
            warnings.append("No follow-up verdict is for a new star here. Select as you did to observe.")
        elif summary["purity"] and measured["high"] < summary["purity"]["low"]:
            warnings.append(f"The follow-up refutes the expected purity, {summary['purity']['value']:.2f}.")
            summary |= NO_ESTIMATES

    table = star_table(aim, pool, listed)
    if aim.sought is not None:
        chance, q_value, order = np.full((3, len(listed)), np.nan)
        new = np.isin(listed, chosen)
        if promise and (summary["prevalence"] or options.prevalence):
            chance = promise.evidence.probability(merit[listed])
        if promise and summary["purity"]:
            q_value[new] = promise.evidence.q_values[:length]
        order[new] = np.random.default_rng(model.recipe.seed).permutation(length) + 1
        table = with_columns(table, pool_probability=chance, q_value=q_value, follow_up_order=order)
    rows = pool.ranked.row[listed]
    ids, best_merit = pool.identities.id.take(rows), pool.rows["merit"].to_numpy()[rows]
    why, stars, missed = explain(aim, inputs, ids, best_merit)
    if missed:
        warnings.append(f"{missed:,} candidates are not explained: the pool is gone or has changed.")
    words = {"statement": list(statement(summary)), "warnings": [*cautions(summary, options), *warnings]}
    return Selection(with_columns(table, **why), star_table(aim, pool, outside), words | summary, stars)


def _promise(aim: Aim, pool: Pool) -> Promise | None:
    """None for regression, or where there are no stars to compare."""
    model, training = aim.model, aim.model.training
    if aim.sought is None or not len(pool.new):
        return None
    ranked = Ranked.combine(aim, training.star, aim.from_model(training.score), model.domain.state["regions"])
    positive = ranked.any_row(training.y == aim.sought)
    positives, negatives = (Census.of(ranked.merit[one], ranked.region[one]) for one in (positive, ~positive))
    if not (len(positives.inside.merit) and len(negatives.inside.merit)):
        return None
    lost, stated = model.provenance["positives_lost"], model.recipe.select.prevalence
    lost /= max(model.provenance["positives"], 1)
    return Promise(pool.census, positives, negatives, model.has_background, stated, lost)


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
