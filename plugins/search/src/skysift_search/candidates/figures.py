"""Collects the figures of a selection into its summary."""

from dataclasses import asdict, replace

from skysift_search.candidates.options import Select
from skysift_search.candidates.scored_pool import ScoredPool
from skysift_search.candidates.shortlist import Shortlist
from skysift_search.purity.assessment import purest_list
from skysift_search.purity.checks import (
    MOST_UNEXPLAINED_AT_TOP,
    unexplained_at_top,
    why_labels_fall_short,
    why_pool_differs,
)
from skysift_search.purity.estimate import ListEstimates
from skysift_search.purity.inputs import ForecastInputs
from skysift_search.purity.measured import ADVISED, FollowUp
from skysift_search.purity.supported_cut import LongList
from skysift_search.summary.record import (
    MeasuredPurity,
    Negatives,
    Observed,
    Purity,
    SelectionSummary,
    Shift,
    Supported,
    VerdictCut,
)


def summarise(
    options: Select,
    pool: ScoredPool,
    shortlist: Shortlist,
    estimates: ListEstimates,
    follow_up: FollowUp | None,
    basis: ForecastInputs | None,
    long_list: LongList | None,
) -> SelectionSummary:
    """`long_list` is given where verdicts, and no forecast, decided the cut."""
    ranking, listed = pool.ranking, shortlist.listed
    purity = Purity(**asdict(estimates.purity), basis="negatives") if estimates.purity else None
    measured = None
    if follow_up and follow_up.measured:
        purity = Purity(**asdict(follow_up.measured), basis="verdicts")
        measured = MeasuredPurity(**asdict(follow_up.measured), observed=follow_up.sample)
    needs_verdicts = estimates.objection and not purity
    # The inputs, if they are fit for a forecast. This particular list may still have got none.
    usable = basis if basis and not (why_pool_differs(basis) or why_labels_fall_short(basis)) else None
    no_list_forecast = options.purity and not estimates.length and not long_list
    purest = purest_list(usable) if usable and no_list_forecast else None
    sign = -1 if options.lowest else 1
    return SelectionSummary(
        rule=options.rule[0],
        asked=options.rule[1],
        searched_for=None if ranking.sought is None else ranking.calibration.task.classes[ranking.sought],
        searched=pool.counts.inside.size,
        not_searched=pool.not_searched,
        new=int((~pool.known[listed]).sum()),
        known=int(pool.known[listed].sum()),
        outside_domain=len(shortlist.outside),
        threshold=float(sign * pool.ranked.rank_score[listed[-1]]) if len(listed) else None,
        purity=purity,
        true_finds=purity.times(estimates.length) if purity else None,
        completeness=estimates.completeness,
        prevalence=estimates.prevalence,
        known_reaching=estimates.known_reaching,
        no_forecast=estimates.objection,
        verdicts_advised=min(ADVISED, estimates.length or ADVISED) if needs_verdicts else None,
        follow_up=Observed(follow_up.observed, follow_up.confirmed) if follow_up else None,
        measured_purity=measured,
        curve=estimates.curve,
        negatives=_negatives(basis, bool(usable), estimates.length, options.purity) if basis else None,
        supported=Supported(*purest) if purest else None,
        shift=_shift(usable, estimates.length) if usable else None,
        real_unobserved=follow_up.real_unobserved if follow_up else None,
        verdicts_to_halve=follow_up.to_halve if follow_up else None,
        own_draw=bool(follow_up and follow_up.own_draw),
        sample_reach=follow_up.reach if follow_up else None,
        verdict_cut=_verdict_cut(long_list, options.rule[1], estimates.length) if long_list else None,
    )


def _verdict_cut(long_list: LongList, asked: float, length: int) -> VerdictCut:
    # The deepest verdict is no part of the sample, but the user counts it.
    cut = VerdictCut(len(long_list.sample.places) + 1, long_list.sample.stop + 1)
    if length:
        return cut
    purest = long_list.purest(below=asked)
    return replace(cut, supported=Supported(*purest) if purest else None, more=long_list.more_verdicts(asked))


def _negatives(basis: ForecastInputs, can_forecast: bool, length: int, asked: float | None) -> Negatives:
    negatives = Negatives("background" if basis.background else "confirmed", basis.negatives.inside.size)
    if can_forecast and length:
        cut = basis.mixture.pool.score_at(length)
        negatives = replace(negatives, above_cut=int(basis.mixture.negatives.reaching(cut)))
    if can_forecast and asked and (needed := basis.forecast.negatives_needed(asked)) > negatives.count:
        negatives = replace(negatives, needed=needed)
    return negatives


def _shift(basis: ForecastInputs, length: int) -> Shift:
    at_top = unexplained_at_top(basis, length)
    look_alikes = round(basis.look_alikes.stars) if basis.look_alikes else 0
    return Shift(basis.unexplained_in_pool, at_top, look_alikes, at_top > MOST_UNEXPLAINED_AT_TOP)
