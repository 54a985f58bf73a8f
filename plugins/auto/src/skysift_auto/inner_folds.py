"""Cross-validation inside one fold's training stars, which drops the candidates that do not help."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from skysift import FitContext, Sample, deal_folds
from skysift_auto.trials import Trial, not_failed
from skysift_auto.views import View, Views
from skysift_auto.weights import blend_weights

INNER_FOLDS = 4
# A model is dropped if its weight falls below these shares of the best model's: on the way, and at the end.
LEAST_TO_GO_ON = 0.1
LEAST_TO_BLEND = 0.2
MOST_BLENDED = 4


@dataclass(frozen=True)
class InnerFold:
    """The rows and views that every trial of one inner fold uses."""

    seen: Sample
    seen_views: Mapping[View, np.ndarray]
    unseen_views: Mapping[View, np.ndarray]
    context: FitContext
    deadline: float

    def run(self, trial: Trial) -> None:
        candidate, started = trial.candidate, time.monotonic()
        if started + trial.cost * len(self.seen) > self.deadline:
            return
        with trial.catching_failure():
            state = candidate.fit(self.seen, self.seen_views, self.context)
            trial.scores.append(candidate.score(state, self.unseen_views, self.context.task))
            trial.cost = (time.monotonic() - started) / len(self.seen)


def cross_validate(
    trials: list[Trial],
    sample: Sample,
    context: FitContext,
    first_deadline: float,
    has_time: Callable[[list[Trial]], bool],
    parallel_map: Callable = map,
) -> list[Trial]:
    """The trials worth blending, best first, with their weights.

    The first inner fold fits the models that should finish by `first_deadline`. Further folds follow
    while `has_time` says so.
    """
    task = context.task
    classes = [sample.y == at for at in range(len(task.classes))] or [np.ones(len(sample), bool)]
    folds = min(INNER_FOLDS, *(len(np.unique(sample.star[rows])) for rows in classes))
    if folds < 2 or len(trials) < 2 or time.monotonic() > first_deadline:
        return trials[:1]
    fold_of, unseen = deal_folds(sample.star, sample.y, task, folds, context.seed), list[np.ndarray]()
    for number in range(folds):
        seen = sample.take(fold_of != number)
        unseen.append(np.flatnonzero(fold_of == number))
        wanted = {view for trial in trials for view in trial.candidate.views}
        views = Views.learn(seen, task)
        shown = views.of(seen.x, wanted, seen.star), views.of(sample.x[unseen[-1]], wanted)
        list(parallel_map(InnerFold(seen, *shown, context, np.inf if number else first_deadline).run, trials))
        if not (finished := [trial for trial in trials if len(trial.scores) > number]):
            # There was no time to try any model, so the first is used.
            return not_failed(trials)[:1]
        finished = [trial for trial in finished if trial.prior] or finished
        scores = np.array([np.concatenate(trial.scores) for trial in finished])
        prior = np.array([trial.prior for trial in finished])
        weights = blend_weights(scores, prior, sample.take(np.concatenate(unseen)), task)
        for trial, weight in zip(finished, weights, strict=True):
            trial.weight = weight
        trials = _best(finished, LEAST_TO_GO_ON)
        if len(trials) == 1 or not has_time(trials):
            break
    return _best(trials, LEAST_TO_BLEND)[:MOST_BLENDED]


def _best(trials: list[Trial], least: float) -> list[Trial]:
    ranked = sorted(trials, key=lambda trial: -trial.weight)
    return [trial for trial in ranked if trial.weight >= least * ranked[0].weight]
