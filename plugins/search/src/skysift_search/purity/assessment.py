"""Decides where to cut a list, and which of its estimates have passed the checks and may be stated."""

from dataclasses import replace

import numpy as np

from skysift_search.purity.checks import (
    why_labels_fall_short,
    why_pool_differs,
    why_prevalence_disagrees,
    why_too_uncertain,
    why_top_differs,
)
from skysift_search.purity.estimate import ListEstimates
from skysift_search.purity.inputs import ForecastInputs
from skysift_search.purity.list_estimates import estimate_list, with_completeness_of_known
from skysift_search.purity.measured import FollowUp


def assess(inputs: ForecastInputs, length: int, asked: float | None = None) -> ListEstimates:
    """For the best `length` stars or, if a purity is `asked`, for as many of them as can reach it."""
    # Without a forecast, a list that was to be cut by purity is empty.
    refused = ListEstimates(0 if asked else length)
    if objection := why_pool_differs(inputs):
        return replace(refused, objection=objection)
    if not (objection := why_labels_fall_short(inputs)):
        cut_to = inputs.forecast.longest(asked, length) if asked else length
        if objection := why_top_differs(inputs, cut_to):
            return replace(refused, objection=objection)
        estimates = estimate_list(inputs, cut_to)
        objection = why_prevalence_disagrees(inputs, estimates) or why_too_uncertain(inputs, estimates)
        if not objection:
            return estimates
    # The pool is like the labelled stars, so the known positives still show how complete the list is.
    refused = replace(refused, objection=objection)
    return with_completeness_of_known(inputs, refused) if refused.length else refused


def purest_list(inputs: ForecastInputs) -> tuple[float, int] | None:
    """The highest purity, in steps of 0.05, for which there is a list; and that list's length."""
    for purity in np.arange(95, 0, -5) / 100:
        if length := assess(inputs, inputs.mixture.pool.size, purity).length:
            return float(purity), length
    return None


def after_follow_up(estimates: ListEstimates, follow_up: FollowUp | None) -> ListEstimates:
    """The estimates that still stand beside the verdicts."""
    if not follow_up:
        return estimates
    if estimates.purity and follow_up.refutes(estimates.purity):
        objection = f"the verdicts refute the forecast of {estimates.purity.value:.2f}"
        return ListEstimates(estimates.length, objection=objection)
    if not follow_up.measured:
        return estimates
    # The measured purity takes the place of the forecast, and of all that was derived from it.
    completeness = estimates.completeness if follow_up.confirmed else None
    return ListEstimates(estimates.length, completeness=completeness, known_reaching=estimates.known_reaching)
