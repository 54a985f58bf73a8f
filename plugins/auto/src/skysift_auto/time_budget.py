"""Spends one fold's share of the budget: first on trying the models, then on fitting the best."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skysift import FitContext
from skysift_auto.candidates import Choice
from skysift_auto.hard_examples import RowSampler
from skysift_auto.inner_folds import MOST_BLENDED, cross_validate
from skysift_auto.timings import Timings
from skysift_auto.trials import Trial

# The rest of the budget is for starting up, and for calibrating, measuring and saving.
FITTING_SHARE = 0.88
# The shares of a fold's time that its first inner fold, and all its inner folds together, may take.
FIRST_INNER_FOLD, ALL_INNER_FOLDS = 0.35, 0.6
FEWEST_TRIAL_ROWS, MOST_TRIAL_ROWS = 3_000, 7_000
MOST_BAGS = 3


class FoldBudget:
    def __init__(self, context: FitContext, threads: int, budget: float, earlier: Timings) -> None:
        self.context, self.threads, self.earlier, self.started = context, threads, earlier, time.monotonic()
        if earlier.first_fold_began is None:
            earlier.first_fold_began = self.started
        fair = (context.started + FITTING_SHARE * budget - self.started) / (context.folds - context.fold)
        # Features and scoring take time too. Unless each fold allows for that, none is left for the last.
        unplanned = max(self.started - earlier.first_fold_began - sum(earlier.planned), 0)
        overrun = unplanned / max(len(earlier.planned), 1)
        # In `compare`, each fold is fitted alone, so no fold may take more than an equal share.
        self.seconds = max(min(fair - overrun, budget / context.folds), 0)
        earlier.planned.append(self.seconds)

    def choose(
        self, trials: list[Trial], sampler: RowSampler, pilot_cost: float, parallel_map: Callable
    ) -> list[Choice]:
        """`pilot_cost` is the seconds for each row that the fit of the pilot model took."""
        timed, unit = self.earlier.costs, pilot_cost / trials[0].cost
        trials = [replace(one, cost=timed.get(one.candidate.name, one.cost * unit)) for one in trials]
        # The sample is small enough that the first six candidates can all be tried in time.
        affordable = FIRST_INNER_FOLD * self.seconds / self._cost(trials[:6])
        sample = sampler.draw(int(np.clip(affordable, FEWEST_TRIAL_ROWS, MOST_TRIAL_ROWS)), self.context.seed)
        useful = min(max(sampler.useful_rows, MOST_TRIAL_ROWS), len(sampler.sample))

        def has_time(remaining: list[Trial]) -> bool:
            inner, final = self._cost(remaining) * len(sample), self._cost(remaining[:MOST_BLENDED]) * useful
            return self._left() - inner > max((1 - ALL_INNER_FOLDS) * self.seconds, final)

        first_deadline = time.monotonic() + FIRST_INNER_FOLD * self.seconds
        best = cross_validate(trials, sample, self.context, first_deadline, has_time, parallel_map)
        timed |= {trial.candidate.name: trial.cost for trial in trials if trial.scores}
        return self._share_out(best, min(len(sample), FEWEST_TRIAL_ROWS), useful)

    def _share_out(self, trials: list[Trial], fewest: int, useful: int) -> list[Choice]:
        """Give each model time in proportion to its weight: first for more rows, then for more fits."""
        left, total, choices = self._left(), sum(trial.weight for trial in trials), []
        for trial in trials:
            share = trial.weight / total
            affordable = int(left * self.threads * share / trial.cost)
            if affordable < fewest and trial is not trials[0]:
                return self._share_out([other for other in trials if other is not trial], fewest, useful)
            rows = max(fewest, min(useful, affordable, int(left / trial.cost)))
            bags = min(max(affordable // rows, 1), MOST_BAGS)
            plan = {"fold": self.context.fold, "weight": round(share, 3), "rows": rows, "bags": bags}
            choices.append(Choice(**trial.candidate.spelled_out(), **plan))
        return choices

    def _left(self) -> float:
        return self.started + self.seconds - time.monotonic()

    def _cost(self, trials: list[Trial]) -> float:
        """Seconds for each row to fit all these models side by side."""
        costs = [trial.cost for trial in trials]
        return max(sum(costs) / self.threads, *costs)
