"""From a model and its scores to the candidates. Each step is a module of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from skysift import Input, TrainedModel
from skysift.tables import Catalogue, has_flag
from skysift_search.candidates.columns import star_table, with_columns, with_forecast
from skysift_search.candidates.explanation import explain
from skysift_search.candidates.figures import summarise
from skysift_search.candidates.follow_up import VerdictFiles
from skysift_search.candidates.forecast_inputs import gather_forecast_inputs
from skysift_search.candidates.options import select_options
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.candidates.selection import Selection
from skysift_search.candidates.shortlist import Shortlist
from skysift_search.purity.assessment import after_follow_up, assess
from skysift_search.purity.estimate import ListEstimates
from skysift_search.purity.measured import measure_purity
from skysift_search.purity.random_sample import follow_up_order
from skysift_search.purity.supported_cut import LongList
from skysift_search.summary.sentences import cautions, statement


def choose_candidates(model: TrainedModel, scores: Catalogue, inputs: Sequence[Input] = ()) -> Selection:
    """Apply the model's `[select]` table. `inputs` is the pool behind the scores, if it can be reread."""
    options, pool = select_options(model.recipe), ScoredPool.read(model, scores)
    allowed = options.allowed(pool.ranked.rank_score[pool.new])
    # A regression has no purity.
    basis = gather_forecast_inputs(model, pool, options, allowed) if model.task.classes else None
    estimates = assess(basis, allowed, options.purity) if basis else ListEstimates(allowed)

    files, seed = VerdictFiles.read(options.follow_up, model, pool), model.recipe.seed
    long_list = LongList.of(files.new.top(allowed), seed) if options.purity else None
    # Verdicts that were drawn from the forecast's list measure that list. Deeper ones decide the cut.
    if long_list and long_list.sample.stop < estimates.length:
        long_list = None
    if long_list and basis and options.purity:
        follow_up = long_list.follow_up(options.purity)
        estimates = assess(basis, follow_up.listed) if follow_up else ListEstimates(0)
    else:
        follow_up = measure_purity(files.new.top(estimates.length), seed)
    estimates = after_follow_up(estimates, follow_up)
    notes = list(pool.notes)
    if basis and basis.learned_verdicts:
        estimates = replace(estimates, prevalence=None, curve=[])
        notes.append(
            "No completeness is stated: verdicts trained the model, and flatter it on your known stars."
        )
    shortlist = Shortlist.of(pool, options, estimates.length)
    summary = summarise(options, pool, shortlist, estimates, follow_up, basis, long_list)

    table = star_table(pool, shortlist.listed)
    if basis:
        # Beside a measured purity, or none, the forecast's columns would contradict the headline.
        forecast = basis.forecast if estimates.purity else None
        is_new = np.isin(shortlist.listed, shortlist.chosen)
        order = follow_up_order(len(shortlist.chosen), seed)
        table = with_forecast(table, forecast, pool.ranked.rank_score[shortlist.listed], is_new, order)
    if options.follow_up:
        table = with_columns(table, follow_up_verdict=files.column(pool, shortlist.listed))
    why = explain(model, pool, shortlist.listed, inputs, options.explain)
    table = with_columns(table, nearest_known=why.nearest_known, driven_by=why.driven_by)

    warnings = [
        *cautions(summary, options.prevalence),
        *pool.warnings,
        *files.warnings,
        *pool.beside_known(shortlist.chosen),
        *_pool_warnings(pool, len(shortlist.chosen)),
    ]
    if options.follow_up and not (follow_up or long_list):
        warnings.append(files.why_unused(cut_by_purity=bool(options.purity and not estimates.length)))
    if why.missed:
        warnings.append(f"{why.missed:,} candidates are not explained: the pool is gone or has changed.")
    sentences = [*statement(summary), *notes]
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
