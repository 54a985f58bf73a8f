"""From a model and its scores to the candidates. Each step is a module of its own."""

from collections.abc import Iterator, Sequence

import numpy as np

from skysift import Input, TrainedModel
from skysift.tables import Catalogue, has_flag
from skysift_search.candidates.columns import star_table, with_columns, with_forecast
from skysift_search.candidates.explanation import explain
from skysift_search.candidates.figures import summarise
from skysift_search.candidates.follow_up import read_follow_up
from skysift_search.candidates.forecast_inputs import gather_forecast_inputs
from skysift_search.candidates.options import select_options
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.candidates.selection import Selection
from skysift_search.candidates.shortlist import Shortlist
from skysift_search.purity.assessment import after_follow_up, assess
from skysift_search.purity.estimate import ListEstimates
from skysift_search.purity.random_sample import follow_up_order
from skysift_search.summary.sentences import cautions, statement


def choose_candidates(model: TrainedModel, scores: Catalogue, inputs: Sequence[Input] = ()) -> Selection:
    """Apply the model's `[select]` table. `inputs` is the pool behind the scores, if it can be reread."""
    options, pool = select_options(model.recipe), ScoredPool.read(model, scores)
    allowed = options.allowed(pool.ranked.rank_score[pool.new])
    # A regression has no purity.
    basis = gather_forecast_inputs(model, pool, options, allowed) if model.task.classes else None
    estimates = assess(basis, allowed, options.purity) if basis else ListEstimates(allowed)
    shortlist = Shortlist.of(pool, options, estimates.length)

    order = follow_up_order(len(shortlist.chosen), model.recipe.seed)
    follow_up = read_follow_up(options.follow_up, model.pool_source, pool, shortlist.chosen, order)
    estimates = after_follow_up(estimates, follow_up)
    summary = summarise(options, pool, shortlist, estimates, follow_up, basis)

    table = star_table(pool, shortlist.listed)
    if basis:
        # Beside a measured purity, or none, the forecast's columns would contradict the headline.
        forecast = basis.forecast if estimates.purity else None
        is_new = np.isin(shortlist.listed, shortlist.chosen)
        table = with_forecast(table, forecast, pool.ranked.rank_score[shortlist.listed], is_new, order)
    why = explain(model, pool, shortlist.listed, inputs, options.explain)
    table = with_columns(table, nearest_known=why.nearest_known, driven_by=why.driven_by)

    warnings = [
        *cautions(summary, options.prevalence),
        *pool.warnings,
        *_pool_warnings(pool, len(shortlist.chosen)),
    ]
    if options.follow_up and not follow_up:
        warnings.append("No follow-up verdict is for a new star here. Select as you did to observe.")
    if why.missed:
        warnings.append(f"{why.missed:,} candidates are not explained: the pool is gone or has changed.")
    sentences = [*statement(summary), *pool.notes]
    return Selection(table, star_table(pool, shortlist.outside), summary, sentences, warnings, why.stars)


def _pool_warnings(pool: ScoredPool, length: int) -> Iterator[str]:
    if length == len(pool.new) and pool.rest.size:
        yield f"The list stops at {length:,} stars, the most that is kept. Split the pool."
    if pool.not_searched.outside_domain <= pool.counts.inside.size:
        return
    if has_flag(pool.rows["flags"], "unseen_missing_bands").mean() > 0.5:
        yield (
            "Most stars lack bands that no labelled star lacked (unseen_missing_bands). Train without those."
        )
    else:
        yield "Most stars are outside the training domain. Check the pool's columns and units."
