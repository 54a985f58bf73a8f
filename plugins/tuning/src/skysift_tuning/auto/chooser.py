"""Spends one fold's share of the budget: first on a race, then on the fits of its leaders."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from skysift import FitContext
from skysift_tuning.auto.contenders import Choice
from skysift_tuning.auto.line_up import Runner
from skysift_tuning.auto.mining import Mine
from skysift_tuning.auto.race import MOST_BLENDED, race

# The rest of the budget is for starting up, and for calibrating, measuring and saving.
FITTING_SHARE = 0.88
# Shares of a fold's time.
FIRST_LAP, ALL_LAPS = 0.35, 0.6
FEWEST_RACE_ROWS, MOST_RACE_ROWS = 3_000, 7_000
MOST_BAGS = 3


@dataclass
class EarlierFolds:
    """What one training has learned of time. Of its folds' scores nothing is kept."""

    began: float
    planned: list[float] = field(default_factory=list)
    costs: dict[str, float] = field(default_factory=dict)


@lru_cache(maxsize=1)
def _earlier_folds(training_started: float) -> EarlierFolds:
    return EarlierFolds(time.monotonic())


class Chooser:
    def __init__(self, context: FitContext, threads: int, budget: float) -> None:
        self.context, self.threads, self.started = context, threads, time.monotonic()
        self.earlier = earlier = _earlier_folds(context.started)
        fair = (context.started + FITTING_SHARE * budget - self.started) / (context.folds - context.fold)
        # Features and scoring take time too. Unless each fold allows for it, the last is left with none.
        overrun = max(self.started - earlier.began - sum(earlier.planned), 0) / max(len(earlier.planned), 1)
        # In `compare`, the earlier folds ran somewhere else.
        self.seconds = max(min(fair - overrun, budget / context.folds), 0)
        earlier.planned.append(self.seconds)

    def choose(self, runners: list[Runner], mine: Mine, pilot_cost: float, spread: Callable) -> list[Choice]:
        """`pilot_cost` is the seconds a row that the first runner took. `spread` is a parallel `map`."""
        timed, unit = self.earlier.costs, pilot_cost / runners[0].cost
        runners = [replace(one, cost=timed.get(one.contender.name, one.cost * unit)) for one in runners]
        # Few enough rows that the leading contenders can all enter.
        affordable = FIRST_LAP * self.seconds / self._cost(runners[:6])
        sample = mine.draw(int(np.clip(affordable, FEWEST_RACE_ROWS, MOST_RACE_ROWS)), self.context.seed)
        useful = min(max(mine.useful_rows, MOST_RACE_ROWS), len(mine.sample))

        def has_time(left_in: list[Runner]) -> bool:
            lap, final = self._cost(left_in) * len(sample), self._cost(left_in[:MOST_BLENDED]) * useful
            return self._left() - lap > max((1 - ALL_LAPS) * self.seconds, final)

        entries_close = time.monotonic() + FIRST_LAP * self.seconds
        leaders = race(runners, sample, self.context, entries_close, has_time, spread)
        timed |= {runner.contender.name: runner.cost for runner in runners if runner.scores}
        return self._share_out(leaders, min(len(sample), FEWEST_RACE_ROWS), useful)

    def _share_out(self, runners: list[Runner], fewest: int, useful: int) -> list[Choice]:
        """Each gets time by its weight, and spends it first on more rows in a fit, then on more fits."""
        left, total, choices = self._left(), sum(runner.weight for runner in runners), []
        for runner in runners:
            share = runner.weight / total
            affordable = int(left * self.threads * share / runner.cost)
            if affordable < fewest and runner is not runners[0]:
                return self._share_out([other for other in runners if other is not runner], fewest, useful)
            rows = max(fewest, min(useful, affordable, int(left / runner.cost)))
            bags = min(max(affordable // rows, 1), MOST_BAGS)
            plan = {"fold": self.context.fold, "weight": round(share, 3), "rows": rows, "bags": bags}
            choices.append(Choice(**runner.contender.spelled_out(), **plan))
        return choices

    def _left(self) -> float:
        return self.started + self.seconds - time.monotonic()

    def _cost(self, runners: list[Runner]) -> float:
        """Seconds a row to fit them all."""
        costs = [runner.cost for runner in runners]
        return max(sum(costs) / self.threads, *costs)
