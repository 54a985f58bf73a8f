"""From a model and its scores to the catalogue."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysift.domain import OUTSIDE
from skysift.errors import InputError
from skysift.identity import StarIndex
from skysift.preparation import apply_fixed, split_steps
from skysift.selection.explanation import driven_by, nearest_known, reread
from skysift.selection.follow_up import measure_purity
from skysift.selection.promise import DEFAULT_TOP, Census, Promise, cut_length
from skysift.selection.ranking import Aim, Pool, Ranked
from skysift.selection.result import Selection
from skysift.selection.statement import cautions, statement
from skysift.stars import Stars
from skysift.tables import Catalogue, Input, name_of, numbers
from skysift.tables.star_columns import identity_columns, score_columns, with_column
from skysift.trained import TrainedModel

CLAIMS = (
    "purity",
    "true_finds",
    "completeness",
    "prevalence",
    "measured_purity",
    "negatives",
    "supported",
    "shift",
)


def choose_candidates(model: TrainedModel, scores: Catalogue, inputs: Sequence[Input] = ()) -> Selection:
    """Apply the model's `[select]` table. `inputs` is the pool behind the scores, if it can be reread."""
    aim, options, warnings = Aim.of(model), model.recipe.select, list[str]()
    _refuse_other_model(model, scores)
    pool = Pool.read(aim, scores)
    ranked, known_as = pool.ranked, _known_as(model, pool, warnings)
    known, inside = known_as != "", ranked.region != OUTSIDE
    new = np.flatnonzero(~known & inside)

    promise = _promise(aim, pool, ~known) if len(new) else None
    length, claims = (
        promise.make(len(new))
        if promise
        else (0 if options.purity else cut_length(options, ranked.merit[new]), {})
    )
    listed, outside = _places(model, ranked.merit, known, inside, new[:length])
    if length == len(new) and len(pool.rest):
        warnings.append(f"The list stops at {length:,} stars, the most that is kept. Split the pool.")
    summary = _summary(aim, ranked.merit[listed]) | claims
    summary["searched"] = len(new) + int(
        pool.rest["stars"].to_numpy()[pool.rest["region"].to_numpy() != OUTSIDE].sum()
    )
    summary |= {
        "new": int((~known[listed]).sum()),
        "known": int(known[listed].sum()),
        "outside_domain": len(outside),
    }
    if options.follow_up:
        summary |= _follow_up(
            model, pool.identities.take(ranked.row[new[:length]]), summary["purity"], warnings
        )

    candidates, apart = (_table(aim, pool, places, known_as) for places in (listed, outside))
    if aim.sought is not None:
        probability, q_value = np.full((2, len(known)), np.nan)
        if promise and (summary["prevalence"] or options.prevalence):
            probability[listed] = promise.evidence.probability(ranked.merit[listed])
        if promise and summary["purity"]:
            q_value[new] = promise.evidence.q_values[: len(new)]
        meaning = "Probability of being a positive, at the pool's prevalence"
        candidates = with_column(
            candidates, "pool_probability", probability[listed], meaning, ucd="stat.probability"
        )
        meaning = "Least expected contamination of a list of new stars that holds this one"
        candidates = with_column(candidates, "q_value", q_value[listed], meaning, ucd="stat.falsePositive")
        order = np.full(len(known), np.nan)
        order[new[:length]] = np.random.default_rng(model.recipe.seed).permutation(length) + 1
        meaning = "A random order; observe any first part of it to measure the purity"
        order_column = pa.array(order[listed], from_pandas=True).cast(pa.int64())
        candidates = with_column(candidates, "follow_up_order", order_column, meaning)
    candidates, stars = _explained(
        aim, candidates, pool.rows["merit"].to_numpy()[ranked.row[listed]], inputs, warnings
    )
    summary["warnings"] = [*cautions(summary, options.prevalence), *warnings]
    return Selection(candidates, apart, {"statement": list(statement(summary)), **summary}, stars)


def _refuse_other_model(model: TrainedModel, scores: Catalogue) -> None:
    same = scores.provenance.get("model", model.fingerprint) == model.fingerprint
    # A format without provenance still shows whose calibration made its probabilities.
    pair = {"binary": ["score", "probability"], "regression": ["value", "value_high"]}.get(model.task.kind)
    if same and pair and set(pair) <= set(scores.schema.names):
        first = next(iter(scores.chunks(pair)))()
        score, calibrated = (numbers(first[name], f"{scores.name}: {name}") for name in pair)
        same = not (
            abs(model.calibration.apply(score)[:, 1] - calibrated) > 1e-4 * (1 + abs(calibrated))
        ).any()
    if not same:
        raise InputError(
            f"{scores.name}: another model made these scores. Run `skysift predict` with this one."
        )


def _known_as(model: TrainedModel, pool: Pool, warnings: list[str]) -> np.ndarray:
    """For each star, its training label or the list that names it; "" for a new one."""
    ranked, recipe = pool.ranked, model.recipe
    known_as = np.full(len(ranked.row), "", object)
    # The recipe's positives count as known even if they were not among the labelled stars.
    there = [one for one in recipe.data.positives if _readable(one)]
    if len(there) < len(recipe.data.positives):
        warnings.append(
            "A data.positives list is gone. If it names more pool stars, give it as select.known."
        )
    for one in [*there, *recipe.select.known]:
        found = StarIndex(recipe.pool_source.component.read_list(one)).find(pool.identities) >= 0
        known_as[ranked.any_row(found)] = f"in {name_of(one)}"
        if not found.any() and any(one is given for given in recipe.select.known):
            warnings.append(f"No object in {name_of(one)} matches a pool star. Check its ids or positions.")
    trained = np.flatnonzero(pool.rows["trained"])
    found = StarIndex(model.training.stars).find(pool.identities.take(trained))
    labels = np.array(model.task.classes)[model.training.y[found]] if model.task.classes else "star"
    known_as[ranked.place[trained]] = np.char.add("labelled ", np.where(found >= 0, labels, "star"))
    return known_as


def _promise(aim: Aim, pool: Pool, unknown: np.ndarray) -> Promise | None:
    """None where there is nothing to hold a pool against."""
    model, training = aim.model, aim.model.training
    if aim.sought is None:
        return None
    labelled = Ranked.combine(
        aim, training.star, aim.from_model(training.score), model.domain.state["regions"]
    )
    positive = labelled.any_row(training.y == aim.sought)
    positives, negatives = (
        Census.of(labelled.merit[some], labelled.region[some]) for some in (positive, ~positive)
    )
    if not (len(positives.inside.merit) and len(negatives.inside.merit)):
        return None
    kept, rest = Census.of(pool.ranked.merit[unknown], pool.ranked.region[unknown]), pool.rest
    merit, region, stars = (
        np.append(getattr(kept, name), rest[name].to_numpy()) for name in ("merit", "region", "stars")
    )
    order = np.argsort(-merit, kind="stable")
    lost = model.provenance["positives_lost"] / max(model.provenance["positives"], 1)
    census = Census(merit[order], region[order], stars[order])
    return Promise(model.recipe.select, census, positives, negatives, model.has_background, 1 - lost)


def _places(
    model: TrainedModel, merit: np.ndarray, known: np.ndarray, inside: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The catalogue's stars, and the unknown ones outside the domain that score as well."""
    options = model.recipe.select
    by_rank = options.purity is None and options.margin is None
    cut = merit[chosen[-1]] if len(chosen) else np.inf
    if options.purity is None and options.margin is not None and len(chosen) != options.top:
        cut = options.margin
    others = np.flatnonzero(known & (merit >= cut))
    if by_rank:
        # A budget is spent on new stars. Known ones, and at last any, only fill the places left empty.
        others = np.flatnonzero(known if known.any() or len(chosen) else ~inside)
        cut = cut if len(chosen) == (options.top or DEFAULT_TOP) else -np.inf
    if budget := options.top or by_rank * DEFAULT_TOP:
        others = others[: budget - len(chosen)]
    return np.union1d(chosen, others), np.setdiff1d(np.flatnonzero(~known & ~inside & (merit >= cut)), others)


def _summary(aim: Aim, merit: np.ndarray) -> dict[str, Any]:
    options = aim.model.recipe.select
    rules = {"purity": options.purity, "margin": options.margin, "top": options.top or DEFAULT_TOP}
    rule = next(name for name, asked in rules.items() if asked is not None)
    return {
        "rule": rule,
        "asked": rules[rule],
        "searched_for": None if aim.sought is None else aim.model.task.classes[aim.sought],
        "threshold": float(-merit[-1] if options.lowest else merit[-1]) if len(merit) else None,
        **dict.fromkeys(CLAIMS),
        "curve": [],
    }


def _follow_up(model: TrainedModel, listed: Stars, expected: Any, warnings: list[str]) -> dict[str, Any]:
    measured = measure_purity(listed, model.recipe.select.follow_up, model.recipe.pool_source.component)
    if not measured:
        warnings.append(
            "No follow-up verdict is for a new star on this list. Select as you did before observing."
        )
    elif expected and measured["high"] < expected["low"]:
        warnings.append(
            f"The follow-up contradicts the expected purity of {expected['value']:.2f}, which is withdrawn."
        )
        withdrawn = dict.fromkeys(("purity", "true_finds", "completeness", "prevalence"))
        return withdrawn | {"measured_purity": measured, "curve": []}
    return {"measured_purity": measured}


def _table(aim: Aim, pool: Pool, places: np.ndarray, known_as: np.ndarray) -> pa.Table:
    rows, score = pool.ranked.row[places], pool.ranked.score[places]
    table = identity_columns(pool.identities.take(rows))
    flags = pool.rows["flags"].take(rows)
    table = table.set_column(table.num_columns - 1, table.field("flags"), flags)
    table = score_columns(table, aim.model.task, score, aim.calibrated(score))
    table = with_column(table, "rank", np.arange(1, len(rows) + 1), "Place by score", ucd="meta.number")
    table = table.select(["rank", *table.column_names[:-1]])
    status = pa.array(np.where(known_as[places] == "", "new", "known"), pa.string())
    table = with_column(
        table, "status", status, "new, or known: labelled in training or on a list of yours", ucd="meta.code"
    )
    table = with_column(table, "known_as", pa.array(known_as[places], pa.string()), "The label, or the list")
    return with_column(table, "repeats", pool.ranked.repeats[places], "Pool rows combined", ucd="meta.number")


def _explained(
    aim: Aim, table: pa.Table, merit: np.ndarray, inputs: Sequence[Input], warnings: list[str]
) -> tuple[pa.Table, Stars | None]:
    count, prepared = min(len(table), aim.model.recipe.select.explain), None
    nearest, drivers = np.full((2, len(table)), None, object)
    if count and inputs:
        try:
            stars, found = reread(aim, inputs, table["id"].combine_chunks()[:count], merit[:count])
        except InputError:
            found = np.zeros(count, bool)
        if found.any():
            prepared = apply_fixed(split_steps(aim.model.recipe)[0], stars)[0]
            nearest[:count][found] = nearest_known(aim, prepared)
            drivers[:count][found] = driven_by(aim, stars, prepared)
            prepared = prepared.take(np.arange(np.cumprod(found).sum()))
        if not found.all():
            warnings.append(
                f"{(~found).sum():,} candidates could not be reread from the pool, so nothing explains them."
            )
    table = with_column(
        table, "nearest_known", pa.array(nearest, pa.string()), "Ids of the most alike known positives"
    )
    meaning = "How far the score falls when each is given its typical value"
    return with_column(table, "driven_by", pa.array(drivers, pa.string()), meaning), prepared


def _readable(one: Input) -> bool:
    return not isinstance(one, Path) or one.exists() or "*" in one.name
