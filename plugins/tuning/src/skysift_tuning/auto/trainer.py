"""One fold's fit. Once the choices are made, the result depends on the rows and the seed alone."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from skysift import FitContext, InputError, Sample, State
from skysift_tuning.auto.chooser import Chooser
from skysift_tuning.auto.contenders import Choice, Contender, line_up
from skysift_tuning.auto.mining import Mine
from skysift_tuning.auto.views import Views

PILOT_ROWS = 20_000
# Every model file holds these, and every pool star is compared with them.
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 6_000, 20_000


class Trainer:
    def __init__(
        self, context: FitContext, budget: float, models: tuple[str, ...], choices: list[Choice]
    ) -> None:
        self.context, self.threads = replace(context, threads=1), context.threads
        self.chooser, self.models, self.choices = Chooser(context, budget), models, choices

    def fit(
        self, x: np.ndarray, y: np.ndarray, groups: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> Self:
        if (groups < 0).any():
            raise InputError(
                "resampler: rows mixed from several stars would leak into auto's choice of models, and it "
                "balances the classes itself. Set resampler=none."
            )
        sample, task = Sample(x, y, groups, np.zeros(len(y), bool), sample_weight), self.context.task
        runners = line_up(task, self.models)
        with (
            threadpool_limits(1),
            ThreadPoolExecutor(self.threads, initializer=threadpool_limits, initargs=(1, "openmp")) as pool,
        ):
            mine, pilot_cost = self._survey(Mine.even(sample, task), runners[0].contender)
            rows = int(np.clip(mine.useful_rows, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
            views = Views.learn(mine.draw(rows, self.context.seed), task)
            choices = self.choices or self.chooser.choose(runners, mine, pilot_cost, pool.map)
            fits = self._fit_bags(choices, mine, views, pool.map)
        plain = all(choice.views == ("features",) for choice in choices)
        self.state: State = {
            "choices": [choice.model_dump(mode="json") for choice in choices],
            "fits": fits,
            "views": {} if plain else views.state,
        }
        return self

    def _survey(self, mine: Mine, pilot: Contender) -> tuple[Mine, float]:
        """The mine with its hard rows found, and the seconds a row that the pilot took to fit."""
        sample, started = mine.draw(PILOT_ROWS, self.context.seed), time.monotonic()
        pilot = Contender(name=pilot.name, model=pilot.model)
        state = pilot.fit(sample, {"features": sample.x}, self.context)
        cost = (time.monotonic() - started + 1e-3) / len(sample)
        return mine.guided_by(pilot.score(state, {"features": mine.sample.x}, mine.task)), cost

    def _fit_bags(
        self, choices: list[Choice], mine: Mine, views: Views, spread: Callable
    ) -> list[list[State]]:
        def fit(job: tuple[int, int]) -> State:
            choice, seed = (
                choices[job[0]],
                int(np.random.default_rng([self.context.seed, *job]).integers(2**30)),
            )
            sample = mine.draw(choice.rows, seed)
            shown = views.of(sample.x, choice.views, sample.star)
            return choice.fit(sample, shown, replace(self.context, seed=seed))

        states = spread(fit, [(at, bag) for at, choice in enumerate(choices) for bag in range(choice.bags)])
        return [[next(states) for _ in range(choice.bags)] for choice in choices]
