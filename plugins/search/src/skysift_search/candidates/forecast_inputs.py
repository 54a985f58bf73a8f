"""Gathers what the purity forecast needs from a model and a scored pool."""

from collections.abc import Sequence

import numpy as np

from skysift import TELLTALE_FACTOR, TRAINS_ONLY, Recipe, Telltale, TrainedModel, surely_commoner
from skysift.tables import has_flag
from skysift_search.candidates.options import Select
from skysift_search.candidates.ranking import RankedStars
from skysift_search.candidates.score_reading import searched_regions
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.cuts.steps import parsed, passing
from skysift_search.purity.checks import MOST_UNEXPLAINED_AT_TOP
from skysift_search.purity.inputs import ForecastInputs
from skysift_search.purity.score_counts import ScoreCounts


def gather_forecast_inputs(
    model: TrainedModel, pool: ScoredPool, options: Select, allowed: int
) -> ForecastInputs:
    """For a model of classes. `allowed` is the most new stars that the list may hold."""
    labelled, ranking, provenance = model.out_of_fold, pool.ranking, model.provenance
    tested = labelled.fold != TRAINS_ONLY
    passes, unknown_cut = _passing_pool_cuts(model, pool, options)
    rows = np.flatnonzero(tested & passes)
    scores, regions = (
        ranking.from_model(labelled.score[rows]),
        searched_regions(model, model.domain.regions[rows]),
    )
    ranked = RankedStars.combine(ranking, labelled.identity[rows], scores, regions)
    is_positive = ranked.any_row(labelled.y[rows] == ranking.sought)
    positives, negatives = (
        ScoreCounts.of(ranked.rank_score[one], ranked.region[one]) for one in (is_positive, ~is_positive)
    )
    cut_positives = int((tested & ~passes & (labelled.y == ranking.sought)).sum())
    # With several classes, the provenance counts no positives.
    all_positives = provenance.positives or int((labelled.y == ranking.sought).sum())
    mismatch = _other_source(model.recipe, pool) or unknown_cut or _untested(model, positives.size)
    if not mismatch:
        well_scoring = int((pool.ranked.rank_score[pool.new] >= np.median(positives.score)).sum())
        lengths = [length for length in (well_scoring, 0 if options.purity else allowed) if length]
        mismatch = _telltale(model.domain.telltales, labelled.y, pool, lengths)
    return ForecastInputs(
        pool.counts,
        positives,
        negatives,
        background=model.has_background,
        stated_prevalence=options.prevalence,
        lost=(provenance.positives_lost + cut_positives) / max(all_positives, 1),
        mismatch=mismatch,
        learned_verdicts="verdict" in provenance.flags,
    )


def _passing_pool_cuts(
    model: TrainedModel, pool: ScoredPool, options: Select
) -> tuple[np.ndarray, str | None]:
    """Which labelled rows pass the cuts on the pool and on the list; or else why that cannot be told."""
    stars, pool_cut = model.out_of_fold.stars, model.recipe.pool.where
    passes = np.ones(len(stars), bool)
    if pool.tally.flagged["pool_cut"] and not pool_cut:
        return passes, "the pool was cut, and these scores do not say how. Give the same pool.where again"
    for key, condition in {"pool.where": pool_cut, "select.where": options.where}.items():
        if not condition:
            continue
        if lacking := [name for name in parsed(condition, condition=True).names if name not in stars.columns]:
            return passes, (
                f"{key} cuts on {lacking[0]}, which the model does not hold for its labelled stars. "
                "Make that cut with data.where, or add the column to data.other_columns"
            )
        passes &= passing(condition, stars)
    return passes, None


def _untested(model: TrainedModel, positives: int) -> str | None:
    if positives:
        return None
    if model.out_of_fold.can_test(model.task):
        return "no known star passes the cuts"
    return "there are too few known stars to test the model on"


def _other_source(recipe: Recipe, pool: ScoredPool) -> str | None:
    if recipe.pool_source.name != recipe.source.name or has_flag(pool.rows["flags"], "other_source").any():
        return f"the labelled stars were read by the source {recipe.source.name}, and the pool by another"
    return None


def _telltale(
    telltales: Sequence[Telltale], y: np.ndarray, pool: ScoredPool, lengths: list[int]
) -> str | None:
    """A trait that marks the labelled positives and the best pool stars, and that too few negatives have.

    `lengths` are the numbers of best new stars that the figures would rest on.
    """
    sought = pool.ranking.sought
    assert sought is not None
    positives, negatives = int((y == sought).sum()), int((y != sought).sum())
    flags = pool.rows["flags"].take(pool.ranked.row[pool.new[: max(lengths, default=0)]])
    for telltale in telltales:
        in_positives = telltale.counts[sought]
        in_negatives = sum(telltale.counts) - in_positives
        in_pool, in_best = pool.tally.share_flagged(telltale.flag), has_flag(flags, telltale.flag)
        having = "have"
        if in_positives / positives < in_negatives / negatives:
            # It is the absence of the trait that marks a positive.
            in_positives, in_negatives = positives - in_positives, negatives - in_negatives
            in_pool, in_best, having = 1 - in_pool, ~in_best, "do not have"
        if (
            surely_commoner(in_positives, positives, in_negatives, negatives)
            and in_pool > TELLTALE_FACTOR * in_negatives / negatives
            and any(np.mean(in_best[:length]) > MOST_UNEXPLAINED_AT_TOP for length in lengths)
        ):
            return (
                f"{_described(telltale)} gives the label away. {in_positives:,} of the {positives:,} "
                f"labelled positives {having} it, against {in_negatives:,} of the {negatives:,} negatives, "
                "and the list may owe its stars to that. Train on stars that were measured alike"
            )
    return None


def _described(trait: Telltale) -> str:
    if trait.kind == "flag":
        return f"the flag {trait.name}"
    return f"a gap in {trait.name}" if trait.kind == "missing" else f"{trait.name} = {trait.value:g}"
