"""One fold's fit. Once the choices are made, the result depends on the rows and the seed alone."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from skysift import FitContext, InputError, Sample, State
from skysift_auto.candidates import CandidateModel, Choice
from skysift_auto.hard_examples import RowSampler
from skysift_auto.time_budget import FoldBudget
from skysift_auto.timings import Timings
from skysift_auto.trials import Trial, not_failed, trials_for
from skysift_auto.views import Views

PILOT_ROWS = 20_000
# The limits on the training rows that the model file keeps, and that every pool star is compared with.
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 6_000, 20_000


@dataclass
class Trainer:
    """The fields after `timings` are the options of `auto`."""

    context: FitContext
    timings: Timings
    budget: float
    choices: Sequence[Choice]
    pilot: dict[str, Any] | None
    models: tuple[str, ...]

    def __post_init__(self) -> None:
        # The threads fit different models side by side, so each model gets only one.
        self.threads, self.context = self.context.threads, replace(self.context, threads=1)

    def fit(
        self, x: np.ndarray, y: np.ndarray, groups: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> Self:
        if (groups < 0).any():
            raise InputError(
                "resampler: rows mixed from several stars would leak into auto's choice of models, and it "
                "balances the classes itself. Set resampler=none."
            )
        context = self.context
        budget = FoldBudget(context, self.threads, self.budget, self.timings)
        sampler = RowSampler.uniform(
            Sample(x, y, groups, np.zeros(len(y), bool), sample_weight), context.task
        )
        choices = [choice for choice in self.choices if choice.fold == context.fold]
        if choices and self.pilot:
            trials = [Trial(CandidateModel(name="pilot", model=self.pilot))]
        else:
            trials = trials_for(context.task, self.models)
        with (
            threadpool_limits(1),
            ThreadPoolExecutor(self.threads, initializer=threadpool_limits, initargs=(1, "openmp")) as pool,
        ):
            pilot, scores, cost = self._run_pilot(trials, sampler)
            sampler = sampler.guided_by(scores)
            rows = int(np.clip(sampler.useful_rows, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
            views = Views.learn(sampler.draw(rows, context.seed), context.task)
            choices = choices or budget.choose(not_failed(trials), sampler, cost, pool.map)
            fits = self._fit_bags(choices, sampler, views, pool)
        plain = all(choice.views == ("features",) for choice in choices)
        self.state: State = {
            "pilot": pilot.spelled_out()["model"],
            "choices": [choice.model_dump(mode="json") for choice in choices],
            "fits": fits,
            "views": {} if plain else views.state,
        }
        return self

    def _run_pilot(
        self, trials: list[Trial], sampler: RowSampler
    ) -> tuple[CandidateModel, np.ndarray, float]:
        """The first trial that works, its scores for every row, and its fit's seconds for each row."""
        sample = sampler.draw(PILOT_ROWS, self.context.seed)
        while True:
            trial, started = not_failed(trials)[0], time.monotonic()
            pilot = CandidateModel(name=trial.candidate.name, model=trial.candidate.model)
            with trial.catching_failure():
                state = pilot.fit(sample, {"features": sample.x}, self.context)
                cost = (time.monotonic() - started + 1e-3) / len(sample)
                return pilot, pilot.score(state, {"features": sampler.sample.x}, sampler.task), cost

    def _fit_bags(
        self, choices: list[Choice], sampler: RowSampler, views: Views, pool: Executor
    ) -> list[list[State]]:
        def fit(at: int, bag: int) -> State:
            seed = int(np.random.default_rng([self.context.seed, at, bag]).integers(2**30))
            sample = sampler.draw(choices[at].rows, seed)
            shown = views.of(sample.x, choices[at].views, sample.star)
            return choices[at].fit(sample, shown, replace(self.context, seed=seed))

        fits = [[pool.submit(fit, at, bag) for bag in range(one.bags)] for at, one in enumerate(choices)]
        return [[bag.result() for bag in bags] for bags in fits]
