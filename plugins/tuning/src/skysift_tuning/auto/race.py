"""Cross-validation inside one fold's training stars, which drops the contenders that do not help."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from skysift import FitContext, Sample, deal_folds
from skysift_tuning.auto.line_up import Runner, still_standing
from skysift_tuning.auto.views import View, Views
from skysift_tuning.auto.weights import blend_weights

LAPS = 4
# Shares of the leader's weight.
LEAST_TO_GO_ON = 0.1
LEAST_TO_BLEND = 0.2
MOST_BLENDED = 4


@dataclass(frozen=True)
class Lap:
    """One inner fold."""

    seen: Sample
    seen_views: Mapping[View, np.ndarray]
    unseen_views: Mapping[View, np.ndarray]
    context: FitContext
    deadline: float

    def run(self, runner: Runner) -> None:
        contender, started = runner.contender, time.monotonic()
        if started + runner.cost * len(self.seen) > self.deadline:
            return
        with runner.failing_alone():
            state = contender.fit(self.seen, self.seen_views, self.context)
            runner.scores.append(contender.score(state, self.unseen_views, self.context.task))
            runner.cost = (time.monotonic() - started) / len(self.seen)


def race(
    runners: list[Runner],
    sample: Sample,
    context: FitContext,
    entries_close: float,
    has_time: Callable[[list[Runner]], bool],
    spread: Callable = map,
) -> list[Runner]:
    """The runners worth blending, best first, with their weights.

    The first lap takes those that should end before `entries_close`. More follow while `has_time`.
    """
    task = context.task
    classes = [sample.y == at for at in range(len(task.classes))] or [np.ones(len(sample), bool)]
    laps = min(LAPS, *(len(np.unique(sample.star[rows])) for rows in classes))
    if laps < 2 or len(runners) < 2 or time.monotonic() > entries_close:
        return runners[:1]
    lap_of, unseen = deal_folds(sample.star, sample.y, task, laps, context.seed), list[np.ndarray]()
    for number in range(laps):
        seen = sample.take(lap_of != number)
        unseen.append(np.flatnonzero(lap_of == number))
        wanted = {view for runner in runners for view in runner.contender.views}
        views = Views.learn(seen, task)
        shown = views.of(seen.x, wanted, seen.star), views.of(sample.x[unseen[-1]], wanted)
        list(spread(Lap(seen, *shown, context, np.inf if number else entries_close).run, runners))
        if not (finished := [runner for runner in runners if len(runner.scores) > number]):
            # With no time to try any, the first will have to do.
            return still_standing(runners)[:1]
        finished = [runner for runner in finished if runner.trust] or finished
        scores = np.array([np.concatenate(runner.scores) for runner in finished])
        trust = np.array([runner.trust for runner in finished])
        weights = blend_weights(scores, trust, sample.take(np.concatenate(unseen)), task)
        for runner, weight in zip(finished, weights, strict=True):
            runner.weight = weight
        runners = _leaders(finished, LEAST_TO_GO_ON)
        if len(runners) == 1 or not has_time(runners):
            break
    return _leaders(runners, LEAST_TO_BLEND)[:MOST_BLENDED]


def _leaders(runners: list[Runner], least: float) -> list[Runner]:
    ranked = sorted(runners, key=lambda runner: -runner.weight)
    return [runner for runner in ranked if runner.weight >= least * ranked[0].weight]
