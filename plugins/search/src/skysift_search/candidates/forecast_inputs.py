"""Gathers what the purity forecast needs from a model and a scored pool."""

from collections.abc import Sequence

import numpy as np

from skysift import TELLTALE_FACTOR, Recipe, Telltale, TrainedModel, surely_commoner
from skysift.tables import has_flag
from skysift_search.candidates.options import Select
from skysift_search.candidates.ranking import RankedStars
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.purity.checks import MOST_UNEXPLAINED_AT_TOP
from skysift_search.purity.inputs import ForecastInputs
from skysift_search.purity.score_counts import ScoreCounts


def gather_forecast_inputs(
    model: TrainedModel, pool: ScoredPool, options: Select, allowed: int
) -> ForecastInputs:
    """For a model of classes. `allowed` is the most new stars that the list may hold."""
    labelled, ranking, provenance = model.out_of_fold, pool.ranking, model.provenance
    scores = ranking.from_model(labelled.score)
    ranked = RankedStars.combine(ranking, labelled.identity, scores, model.domain.regions)
    is_positive = ranked.any_row(labelled.y == ranking.sought)
    positives, negatives = (
        ScoreCounts.of(ranked.rank_score[one], ranked.region[one]) for one in (is_positive, ~is_positive)
    )
    well_scoring = int((pool.ranked.rank_score[pool.new] >= np.median(positives.score)).sum())
    lengths = [length for length in (well_scoring, 0 if options.purity else allowed) if length]
    return ForecastInputs(
        pool.counts,
        positives,
        negatives,
        background=model.has_background,
        stated_prevalence=options.prevalence,
        lost=provenance.positives_lost / max(provenance.positives, 1),
        mismatch=_other_source(model.recipe, pool)
        or _telltale(model.domain.telltales, labelled.y, pool, lengths),
    )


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
                f"{telltale.description} gives the label away. {in_positives:,} of the {positives:,} "
                f"labelled positives {having} it, against {in_negatives:,} of the {negatives:,} negatives, "
                "and the list may owe its stars to that. Train on stars that were measured alike"
            )
    return None
