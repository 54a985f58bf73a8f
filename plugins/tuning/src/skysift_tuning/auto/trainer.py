"""One fold's fit. Once the choices are made, the result depends on the rows and the seed alone."""

import time
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from skysift import FitContext, InputError, Sample, State
from skysift_tuning.auto.chooser import Chooser
from skysift_tuning.auto.contenders import Choice, Contender
from skysift_tuning.auto.line_up import Runner, line_up, still_standing
from skysift_tuning.auto.mining import Mine
from skysift_tuning.auto.model import Auto
from skysift_tuning.auto.views import Views

PILOT_ROWS = 20_000
# Every model file holds these, and every pool star is compared with them.
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 6_000, 20_000


class Trainer:
    def __init__(self, options: Auto, context: FitContext) -> None:
        self.options, self.context, self.threads = options, replace(context, threads=1), context.threads

    def fit(
        self, x: np.ndarray, y: np.ndarray, groups: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> Self:
        if (groups < 0).any():
            raise InputError(
                "resampler: rows mixed from several stars would leak into auto's choice of models, and it "
                "balances the classes itself. Set resampler=none."
            )
        options, context = self.options, self.context
        chooser = Chooser(context, self.threads, options.budget)
        mine = Mine.even(Sample(x, y, groups, np.zeros(len(y), bool), sample_weight), context.task)
        choices = [choice for choice in options.choices if choice.fold == context.fold]
        if choices and options.pilot:
            runners = [Runner(Contender(name="pilot", model=options.pilot))]
        else:
            runners = line_up(context.task, options.models)
        with (
            threadpool_limits(1),
            ThreadPoolExecutor(self.threads, initializer=threadpool_limits, initargs=(1, "openmp")) as pool,
        ):
            pilot, scores, cost = self._run_pilot(runners, mine)
            mine = mine.guided_by(scores)
            rows = int(np.clip(mine.useful_rows, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
            views = Views.learn(mine.draw(rows, context.seed), context.task)
            choices = choices or chooser.choose(still_standing(runners), mine, cost, pool.map)
            fits = self._fit_bags(choices, mine, views, pool)
        plain = all(choice.views == ("features",) for choice in choices)
        self.state: State = {
            "pilot": pilot.spelled_out()["model"],
            "choices": [choice.model_dump(mode="json") for choice in choices],
            "fits": fits,
            "views": {} if plain else views.state,
        }
        return self

    def _run_pilot(self, runners: list[Runner], mine: Mine) -> tuple[Contender, np.ndarray, float]:
        """The first runner that works, its scores for every row, and the seconds a row that its fit took."""
        sample = mine.draw(PILOT_ROWS, self.context.seed)
        while True:
            runner, started = still_standing(runners)[0], time.monotonic()
            pilot = Contender(name=runner.contender.name, model=runner.contender.model)
            with runner.failing_alone():
                state = pilot.fit(sample, {"features": sample.x}, self.context)
                cost = (time.monotonic() - started + 1e-3) / len(sample)
                return pilot, pilot.score(state, {"features": mine.sample.x}, mine.task), cost

    def _fit_bags(self, choices: list[Choice], mine: Mine, views: Views, pool: Executor) -> list[list[State]]:
        def fit(at: int, bag: int) -> State:
            seed = int(np.random.default_rng([self.context.seed, at, bag]).integers(2**30))
            sample = mine.draw(choices[at].rows, seed)
            shown = views.of(sample.x, choices[at].views, sample.star)
            return choices[at].fit(sample, shown, replace(self.context, seed=seed))

        fits = [[pool.submit(fit, at, bag) for bag in range(one.bags)] for at, one in enumerate(choices)]
        return [[bag.result() for bag in bags] for bags in fits]
