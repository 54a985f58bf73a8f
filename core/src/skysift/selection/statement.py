"""A selection's summary in plain words, so that the shell, the files and the report say the same."""

from collections.abc import Iterator, Mapping
from typing import Any

from skysift.select_options import Select
from skysift.selection.evidence import INSEPARABLE


def statement(summary: Mapping[str, Any]) -> Iterator[str]:
    """The answer first."""
    new, searched = summary["new"], summary["searched"]
    refused = summary["rule"] == "purity" and not new
    kind = f" {summary['searched_for']}" if summary["searched_for"] not in (None, "positive") else ""
    if refused:
        yield f"No list of purity {summary['asked']:g} can be promised among {_count(searched, 'new star')}."
    elif new and not searched:
        yield f"No star could be searched. The {new:,} listed score best, but are outside the domain."
    else:
        yield f"{_count(new, f'new{kind} candidate')} among {_count(searched, 'star')} searched."
    if summary["rule"] == "margin" and not new:
        yield f"None reaches the margin of {summary['asked']:g}. Lower select.margin, or ask for a purity."
    if summary["purity"]:
        complete = summary["completeness"] and f", at completeness {_span(summary['completeness'], '.2f')}"
        yield (
            f"Expected purity {_span(summary['purity'], '.2f')}: {_span(summary['true_finds'], ',.0f')} true "
            f"finds{complete or ''}. Intervals are 95%."
        )
    if measured := summary["measured_purity"]:
        yield f"Measured purity {_span(measured, '.2f')}, from {_count(measured['observed'], 'star')}."
    if summary["shift"] and summary["shift"]["contradicts"]:
        yield (
            f"No purity is stated: {summary['shift']['list']:.0%} of the best-scoring stars are a shift "
            "that the labelled stars do not account for, perhaps look-alikes that the model never saw. "
            "Add such stars to the negatives, or take the top stars and follow up a random part."
        )
    elif refused and (negatives := summary["negatives"]):
        count, needed, supported = negatives["count"], negatives["needed"], summary["supported"]
        yield (
            f"The {count:,} labelled negatives are too few: this purity needs about {needed:,}."
            if needed
            else "Too many labelled negatives score as well as the pool's best stars."
        )
        yield (
            f"Purity {supported['purity']:g} can be supported, for {_count(supported['stars'], 'star')}."
            if supported
            else "No lower purity can be supported either. Asking for the top stars still ranks them."
        )
    if summary["prevalence"]:
        per_cent = {key: 100 * value for key, value in summary["prevalence"].items()}
        yield f"Positives are about {_span(per_cent, '.2g')} per cent of the stars searched."
    if summary["known"]:
        yield f"Also listed: {_count(summary['known'], 'star')} already known or labelled, not discoveries."
    if summary["outside_domain"]:
        yield f"Set apart: {_count(summary['outside_domain'], 'well-scoring star')} outside the domain."
    if rows := [
        f"{count:,} {why.replace('_', ' ')}" for why, count in summary["not_searched"].items() if count
    ]:
        yield f"The pool's other rows: {', '.join(rows)}."


def cautions(summary: Mapping[str, Any], options: Select) -> Iterator[str]:
    prevalence, shift, stated = summary["prevalence"], summary["shift"], options.prevalence
    purity, negatives = summary["purity"], summary["negatives"]
    if purity and (
        negatives["needed"] or (negatives["above_cut"] < 3 and purity["high"] - purity["low"] > 0.5)
    ):
        more = f"About {negatives['needed']:,}" if negatives["needed"] else "More"
        yield (
            f"The purity rests on {negatives['above_cut']} of {negatives['count']:,} labelled negatives "
            f"above the cut, so go by its interval. {more} negatives would firm it up."
        )
    if purity and negatives["kind"] == "background":
        best = f"at least {1 - INSEPARABLE:.0%} of the very best background stars are positives"
        yield (
            "The negatives are unlabelled background. The estimates assume that the known positives are "
            f"typical of the hidden ones, and that {'these are as common as stated' if stated else best}."
        )
    if purity and shift["look_alikes"]:
        yield (
            f"About {shift['look_alikes']:,} well-scoring stars are more than the labelled ones explain, "
            "perhaps look-alikes that the model never saw. They are counted as contaminants."
        )
    if stated and prevalence and not prevalence["low"] <= stated <= prevalence["high"]:
        yield f"The scores do not bear out the stated prevalence of {stated:g}."
    if shift and not shift["contradicts"] and shift["pool"] > 0.1:
        yield f"The labelled stars account for the best of the pool, but not for {shift['pool']:.0%} of it."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _span(estimate: Mapping[str, float], style: str) -> str:
    value, low, high = (format(estimate[key], style) for key in ("value", "low", "high"))
    return f"{value} ({low} to {high})".replace("1e+02", "100")
