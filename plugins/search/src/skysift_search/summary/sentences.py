"""A selection's summary in plain words, so that the shell, the files and the report say the same."""

from collections.abc import Iterator
from dataclasses import asdict

from skysift_search.purity.estimate import Estimate
from skysift_search.purity.measured import ADVISED
from skysift_search.summary.record import SelectionSummary, VerdictCut


def statement(summary: SelectionSummary) -> Iterator[str]:
    """The sentences, with the answer first."""
    yield from _the_list(summary)
    yield from _its_purity(summary)
    yield from _its_completeness(summary)
    if summary.prevalence:
        per_cent = summary.prevalence.times(100)
        yield f"Positives are about {_span(per_cent, '.2g')} per cent of the stars searched."
    if summary.purity or summary.completeness or summary.prevalence:
        yield "The ranges in brackets are 95% intervals."
    yield from _other_stars(summary)


def cautions(summary: SelectionSummary, stated_prevalence: float | None) -> Iterator[str]:
    purity, negatives, shift = summary.purity, summary.negatives, summary.shift
    if purity and purity.basis == "negatives" and negatives and shift:
        if negatives.needed or ((negatives.above_cut or 0) < 3 and purity.width > 0.5):
            more = f"About {negatives.needed:,}" if negatives.needed else "More"
            yield (
                f"The forecast rests on {negatives.above_cut} of {negatives.count:,} labelled "
                f"negatives above the cut, so go by its interval. {more} negatives would narrow it."
            )
        if summary.prevalence and not summary.prevalence.low:
            yield (
                "The pool may hold no real stars at all. If your negatives are field stars that nobody has "
                "checked, this forecast is too low: set data.negatives to background."
            )
        if shift.look_alikes:
            yield (
                f"The pool has about {shift.look_alikes:,} more well-scoring stars than its very best "
                "ones imply. They may be look-alikes that the model never saw, so the forecast counts them "
                "as false. If they are real, the list is purer than forecast."
            )
        if shift.pool > 0.1:
            yield (
                f"{shift.pool:.0%} of the pool is unlike your labelled stars. Those stars score too low "
                "to matter to this list, but might to a longer one."
            )
    if purity and purity.basis == "verdicts" and summary.rule == "purity" and purity.high < summary.asked:
        yield (
            f"The verdicts show that this list is less pure than the {summary.asked:g} asked for. Go by the "
            "measured purity, and train again with the rejected stars among your negatives."
        )
    if stated_prevalence and negatives and negatives.kind == "background":
        yield "select.prevalence is not used, as it cannot make a forecast from unlabelled background."


def _the_list(summary: SelectionSummary) -> Iterator[str]:
    new, searched = summary.new, summary.searched
    kind = f" {summary.searched_for}" if summary.searched_for not in (None, "positive") else ""
    if summary.verdict_cut and not new:
        yield f"Your verdicts support no list of purity {summary.asked:g}."
    elif summary.rule == "purity" and not new:
        yield f"No list of purity {summary.asked:g} can be forecast among {_count(searched, 'new star')}."
    elif new and not searched:
        yield f"No star could be searched. The {new:,} listed score best, but are outside the domain."
    else:
        yield f"{_count(new, f'new{kind} candidate')} among {_count(searched, 'star')} searched."
    if summary.rule == "margin" and not new:
        yield f"None reaches the margin of {summary.asked:g}. Lower select.margin, or set select.top."


def _its_purity(summary: SelectionSummary) -> Iterator[str]:
    purity, follow_up, measured = summary.purity, summary.follow_up, summary.measured_purity
    finds = summary.true_finds and f"about {_span(summary.true_finds, ',.0f')} of the candidates are real"
    if measured:
        verdicts = _count(measured.observed, "verdict")
        yield f"Measured purity {_span(measured, '.2f')}, from {verdicts}: {finds}."
        yield from _after_the_measurement(summary)
    elif purity:
        yield f"Forecast purity {_span(purity, '.2f')}, from your confirmed negatives: {finds}."
    elif summary.no_forecast and (summary.searched or summary.new) and not summary.supported:
        yield f"No purity is stated: {summary.no_forecast}."
    if summary.sample_reach:
        yield (
            f"Your random verdicts reach only the best {summary.sample_reach:,} candidates, so they cannot "
            "measure this longer list. Select as you did to observe, or fill the gaps in follow_up_order."
        )
    elif follow_up and not measured:
        yield (
            f"You confirmed {follow_up.confirmed:,} of the {_count(follow_up.observed, 'candidate')} "
            "observed. They may not be a random part of the list, so they measure only themselves. To "
            "measure the list, observe stars in follow_up_order, and give the rejected ones too."
        )
    if summary.verdict_cut:
        yield from _the_cut_by_verdicts(summary, summary.verdict_cut)
    elif summary.rule == "purity" and not summary.new:
        yield from _instead_of_the_purity_asked(summary)
    elif summary.verdicts_advised and summary.searched and summary.new and not follow_up:
        advised = summary.verdicts_advised
        which = f"{advised} random candidates, those with follow_up_order 1 to {advised}"
        yield (
            f"To measure it, observe {which if advised < summary.new else 'the candidates'}, and give the "
            "verdicts with --follow-up."
        )


def _after_the_measurement(summary: SelectionSummary) -> Iterator[str]:
    left = summary.new - summary.follow_up.observed if summary.follow_up else 0
    if left and summary.real_unobserved:
        real = _span(summary.real_unobserved, ",.0f")
        yield f"Still to find: about {real} real stars among the {left:,} not yet observed."
    if summary.verdicts_to_halve:
        more = _count(summary.verdicts_to_halve, "more random verdict")
        yield f"About {more} would halve the interval."
    if summary.own_draw:
        yield (
            "The verdicts do not follow follow_up_order, but their ranks look like a random draw's. If you "
            "chose the stars, by brightness for example, this purity does not hold."
        )


def _the_cut_by_verdicts(summary: SelectionSummary, cut: VerdictCut) -> Iterator[str]:
    sample = f"{cut.verdicts:,} random verdicts among the best {cut.among:,} stars"
    if summary.new:
        yield f"This is the longest list that your {sample} show to be at least {summary.asked:g} pure."
        return
    if cut.supported:
        stars = _count(cut.supported.stars, "star")
        yield f"Your {sample} support purity {cut.supported.purity:g}, for {stars}."
    if cut.more:
        yield (
            f"About {cut.more:,} more from the same list, in follow_up_order, may support {summary.asked:g} "
            "if they turn out like these."
        )
    else:
        yield "More verdicts like these would not help. Ask for less, or draw them from a shorter list."


def _its_completeness(summary: SelectionSummary) -> Iterator[str]:
    if known := summary.known_reaching:
        among = _count(known.of, "known star")
        yield f"{known.stars:,} of your {among} would score well enough for this list."
    if completeness := summary.completeness:
        yield (
            f"Completeness {_span(completeness, '.2f')}: that share of the pool's real stars is listed, if "
            "they are like your known ones."
        )


def _instead_of_the_purity_asked(summary: SelectionSummary) -> Iterator[str]:
    negatives, supported = summary.negatives, summary.supported
    if negatives and negatives.needed:
        yield (
            f"The {negatives.count:,} labelled negatives are too few: this purity needs about "
            f"{negatives.needed:,}."
        )
    elif summary.searched and not summary.no_forecast:
        yield "Too few of the pool's stars stand out from the labelled negatives."
    if supported:
        yield f"Purity {supported.purity:g} can be forecast for {_count(supported.stars, 'star')}."
    elif summary.searched:
        yield (
            "Ask for the best stars instead, with --top or select.top. To measure that list's purity, "
            f"observe up to {ADVISED} random candidates from it, and give the verdicts with --follow-up."
        )


def _other_stars(summary: SelectionSummary) -> Iterator[str]:
    if summary.known:
        yield f"Also listed: {_count(summary.known, 'star')} already known or labelled, not discoveries."
    if summary.outside_domain:
        yield f"Set apart: {_count(summary.outside_domain, 'well-scoring star')} outside the domain."
    others = asdict(summary.not_searched).items()
    if rows := [f"{count:,} {why.replace('_', ' ')}" for why, count in others if count]:
        yield f"The pool's other rows: {', '.join(rows)}."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _span(estimate: Estimate, style: str) -> str:
    value, low, high = (format(one, style) for one in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})".replace("1e+02", "100")
