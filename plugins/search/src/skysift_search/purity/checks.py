"""The checks that a purity forecast must pass. docs/purity-method.md explains each limit.

Each function named `why_...` returns the reason to withhold the forecast, as the end of a sentence, or None.
"""

import numpy as np

from skysift_search.purity.estimate import ListEstimates
from skysift_search.purity.inputs import ForecastInputs

FEWEST_POSITIVES = 20
MOST_UNEXPLAINED_IN_POOL = 0.5
MOST_UNEXPLAINED_AT_TOP = 0.05
WIDEST_INTERVAL = 0.75


def why_pool_differs(inputs: ForecastInputs) -> str | None:
    if inputs.mismatch:
        return inputs.mismatch
    if not inputs.pool.inside.size:
        return "no new star lies inside the training domain"
    if not (inputs.positives.inside.size and inputs.negatives.inside.size):
        return "the labelled stars of one class all lie outside the training domain"
    if inputs.unexplained_in_pool > MOST_UNEXPLAINED_IN_POOL:
        return f"{inputs.unexplained_in_pool:.0%} of the pool is unlike your labelled stars"
    return None


def why_labels_fall_short(inputs: ForecastInputs) -> str | None:
    if inputs.background:
        return "the negatives are unlabelled background, which cannot tell real stars from look-alikes"
    if inputs.positives.size < FEWEST_POSITIVES:
        return f"it takes {FEWEST_POSITIVES} labelled positives, and there are {inputs.positives.size}"
    return None


def why_top_differs(inputs: ForecastInputs, length: int) -> str | None:
    if (share := unexplained_at_top(inputs, length)) <= MOST_UNEXPLAINED_AT_TOP:
        return None
    return (
        f"{share:.0%} of the best-scoring stars are unlike your labelled ones, and may be a kind of "
        "look-alike that the model never saw"
    )


def why_prevalence_disagrees(inputs: ForecastInputs, estimates: ListEstimates) -> str | None:
    stated, found = inputs.stated_prevalence, estimates.prevalence
    if not (stated and found) or found.low <= stated <= found.high:
        return None
    return f"the scores imply a prevalence of {found.low:.2g} to {found.high:.2g}, not the stated {stated:g}"


def why_too_uncertain(inputs: ForecastInputs, estimates: ListEstimates) -> str | None:
    if not (estimates.purity and estimates.prevalence):
        return None
    best_is_likely_false = inputs.forecast.finds(1) < 0.5
    if best_is_likely_false and not estimates.prevalence.low:
        return (
            "your negatives could account for every well-scoring star. The pool may hold no real stars, "
            "or ones unlike yours; or real stars hide among the negatives, which are then background"
        )
    if estimates.purity.width > WIDEST_INTERVAL:
        return "too few labelled stars score like the list's, so that almost any purity is possible"
    return None


def unexplained_at_top(inputs: ForecastInputs, length: int) -> float:
    """The share of the best stars that the labelled ones do not explain.

    A short list shows little, so this is the larger of two shares: among the best `length` stars, and among
    all that score well.
    """
    mixture = inputs.mixture
    # Look-alikes shorten the list and gather below its end, so if there are any the check goes deeper.
    well = mixture.counting_cut if inputs.look_alikes else float(np.median(mixture.positives.score))
    # Stars below the counting cut cannot raise the forecast, whatever they are.
    cuts = [well, *([max(mixture.pool.score_at(length), mixture.counting_cut)] if length else [])]
    return float(max(inputs.unexplained_above(cut, with_outside=False).sum() for cut in cuts))


def has_many_outside(inputs: ForecastInputs) -> bool:
    """Whether far more well-scoring stars lie outside the domain than the labelled ones explain.

    They may be real, so the completeness is then unknown.
    """
    outside = inputs.unexplained_above(inputs.mixture.counting_cut, with_outside=True)[0]
    return bool(outside > MOST_UNEXPLAINED_AT_TOP)
