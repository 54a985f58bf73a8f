"""Estimates a list's purity, its completeness and the pool's prevalence, without asking if they are safe."""

from dataclasses import replace

import numpy as np

from skysift_search.purity.checks import WIDEST_INTERVAL, has_many_outside
from skysift_search.purity.estimate import CurvePoint, Estimate, KnownReaching, ListEstimates
from skysift_search.purity.inputs import ForecastInputs
from skysift_search.purity.intervals import BEST, WORST, Simulation, completeness_of_known, simulate

CURVE_POINTS = 60


def estimate_list(inputs: ForecastInputs, length: int) -> ListEstimates:
    forecast, size = inputs.forecast, inputs.mixture.pool.size
    simulations = _simulate(inputs, max(length, 1))
    real = float(forecast.finds(size))
    shares = (np.minimum(one.listed + one.unlisted, size) / size for one in simulations)
    prevalence = Estimate.around(inputs.prevalence, *shares)
    estimates = ListEstimates(length, prevalence=prevalence, curve=_curve(inputs, real))
    if not length:
        return estimates
    finds = float(forecast.finds(length))
    purity = Estimate.around(finds / length, *(one.listed / length for one in simulations))
    estimates = replace(estimates, purity=purity)
    # A share of the pool's positives means nothing where it may hold none.
    if real < 1 or not prevalence.low or inputs.learned_verdicts or has_many_outside(inputs):
        return estimates
    shares = (one.completeness for one in simulations)
    completeness = Estimate.around(finds / real * _share_within_reach(inputs), *shares)
    if completeness.width > WIDEST_INTERVAL:
        return with_completeness_of_known(inputs, estimates)
    return replace(estimates, completeness=completeness)


def with_completeness_of_known(inputs: ForecastInputs, estimates: ListEstimates) -> ListEstimates:
    """Add the completeness that the known positives show on their own, which needs no negatives."""
    if inputs.learned_verdicts or has_many_outside(inputs):
        return estimates
    positives, out_of_reach = inputs.mixture.positives, _known_out_of_reach(inputs)
    cut = inputs.mixture.pool.score_at(estimates.length)
    completeness = completeness_of_known(positives, cut, out_of_reach)
    return replace(
        estimates,
        completeness=completeness if completeness.width < 1 else None,
        known_reaching=KnownReaching(int(positives.reaching(cut)), round(positives.size + out_of_reach)),
    )


def _simulate(inputs: ForecastInputs, length: int) -> list[Simulation]:
    # The supposed look-alikes may yet be positives of a fainter kind, so the intervals allow for both.
    cuts = [inputs.mixture.counting_cut, *([inputs.look_alikes.cut] if inputs.look_alikes else [])]
    return [
        simulate(inputs.mixture, length, cut, _known_out_of_reach(inputs), assumptions)
        for cut in cuts
        for assumptions in (WORST, BEST)
    ]


def _curve(inputs: ForecastInputs, real: float) -> list[CurvePoint]:
    if real < 1:
        return []
    mixture, within_reach = inputs.mixture, _share_within_reach(inputs)
    last = max(int(mixture.pool.reaching(np.quantile(mixture.positives.score, 0.01))), 1)
    lengths = np.unique(np.geomspace(1, last, CURVE_POINTS).astype(int))
    return [
        CurvePoint(length, finds / length, finds / real * within_reach)
        for length, finds in zip(lengths.tolist(), inputs.forecast.finds(lengths).tolist(), strict=True)
    ]


def _share_within_reach(inputs: ForecastInputs) -> float:
    """The share of the known positives that are scored and lie inside the domain."""
    return (1 - inputs.lost) * inputs.positives.inside.size / inputs.positives.size


def _known_out_of_reach(inputs: ForecastInputs) -> float:
    """The number of the others, which no list could hold."""
    return inputs.positives.inside.size * (1 / _share_within_reach(inputs) - 1)
