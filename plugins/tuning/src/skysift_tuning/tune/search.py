"""The search loop. It uses only cross-validation scores, and never looks at the hold-out's."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import optuna
from optuna.trial import TrialState

from skysift import (
    Calibration,
    InputError,
    OutOfFold,
    Predictions,
    Recipe,
    Settings,
    chosen_metrics,
    load_recipe,
    progress,
)
from skysift_tuning.fitter import Fitter
from skysift_tuning.readings import preparation_of, read
from skysift_tuning.tune.options import DEFAULT_TRIALS, Tune
from skysift_tuning.tune.proposals import Proposals
from skysift_tuning.tune.space import Space
from skysift_tuning.variants import Fit, Variant, describe_failure

FINISHED, PRUNED, FAILED, OUT_OF_TIME = "finished", "pruned", "failed", "out of time"
OPTUNA_STATES = {FINISHED: TrialState.COMPLETE, PRUNED: TrialState.PRUNED}


@dataclass
class Trial:
    settings: Settings
    state: str = FINISHED
    score: float = np.nan
    """The mean score of the folds that were run. The best trial's is optimistic, because it was selected."""
    folds: int = 0
    seconds: float = 0
    resumed: bool = True
    cause: str = ""


@dataclass
class Outcome:
    trial: Trial
    variant: Variant
    fits: list[Fit] = field(default_factory=list)


class Search:
    """Runs the trials. Trial 0 is the untuned recipe."""

    def __init__(self, recipe: Recipe, options: Tune, space: Space) -> None:
        self.started, self.options = time.monotonic(), options
        self.recipe = load_recipe(recipe, {"evaluate.holdout": options.holdout})
        self.proposals = Proposals(options, space, recipe.seed)
        self.readings = {preparation_of(self.recipe): read(self.recipe)}
        self.plain = self.best = Outcome(Trial({}), Variant(self.recipe, *self.readings.values()))
        metrics = chosen_metrics(recipe, self.plain.variant.pipeline.labelled.task)
        self.name, self.metric = next(iter(metrics.items()))
        self.trials: list[Trial] = []

    def run(self, fitter: Fitter) -> None:
        self._fit(self.plain, fitter, lambda score, fold: "")
        if self.plain.trial.cause:
            raise InputError(self.plain.trial.cause)
        self.trials.append(self.plain.trial)
        study = optuna.create_study(
            direction="maximize" if self.metric.higher_is_better else "minimize",
            sampler=optuna.samplers.TPESampler(seed=self.recipe.seed, n_startup_trials=8),
            pruner=optuna.pruners.MedianPruner(4) if self.options.prune else optuna.pruners.NopPruner(),
        )
        for asked, settings in progress(self.proposals.ask(study), "Trials", self.proposals.count):
            self.trials.append(trial := self._try(settings, asked, fitter))
            score = trial.score if trial.state == FINISHED else None
            study.tell(asked, score, OPTUNA_STATES.get(trial.state, TrialState.FAIL))
            if self._out_of_time() or self._every_trial_fails():
                break
        if all(trial.cause for trial in self.trials[1:]):
            raise InputError(f"tune.space: every trial failed. {self.trials[1].cause}")

    def _try(self, settings: Settings, asked: optuna.Trial, fitter: Fitter) -> Trial:
        def reason_to_stop(score: float, fold: int) -> str:
            asked.report(score, fold)
            if asked.should_prune():
                return PRUNED
            return OUT_OF_TIME if self._out_of_time() else ""

        trial = Trial(settings)
        try:
            outcome = Outcome(trial, self._variant(settings))
        except InputError as error:
            return Trial(settings, FAILED, resumed=False, cause=describe_failure(error))
        self._fit(outcome, fitter, reason_to_stop)
        sign = 1 if self.metric.higher_is_better else -1
        if trial.state == FINISHED and sign * (trial.score - self.best.trial.score) > 0:
            self.best = outcome
        return trial

    def _fit(self, outcome: Outcome, fitter: Fitter, reason_to_stop: Callable[[float, int], str]) -> None:
        trial, jobs, scores = outcome.trial, outcome.variant.jobs, []
        with closing(fitter.fit(jobs)) as fits:
            for fold, fit in enumerate(fits):
                trial.resumed &= fit.resumed
                if fit.failure:
                    trial.state, trial.cause = FAILED, fit.failure
                    return
                outcome.fits.append(fit)
                scores.append(self._measure(fit.scores, fold))
                trial.score, trial.folds = float(np.mean(scores)), fold + 1
                trial.seconds += fit.seconds
                if (reason := reason_to_stop(trial.score, fold)) and trial.folds < len(jobs):
                    trial.state = reason
                    return

    def _measure(self, scores: np.ndarray, fold: int) -> float:
        pipeline = self.plain.variant.pipeline
        tested = pipeline.labelled.take(pipeline.labelled.scored & (pipeline.fold == fold))
        rows = OutOfFold(tested.stars, tested.star, np.full(len(scores), fold), scores)
        once, task = rows.once_each(tested.task, self.recipe.seed), tested.task
        y, scores = tested.y[once], scores[once]
        calibration = Calibration.fit(scores, y, task, self.recipe.evaluate)
        return self.metric.measure(Predictions(task, y, scores, calibration.apply(scores)))

    def _variant(self, settings: Settings) -> Variant:
        recipe, plain = load_recipe(self.recipe, settings), self.plain.variant.reading
        if (key := preparation_of(recipe)) not in self.readings:
            # Cache only the latest reading, since a range over a feature's option needs a new one for every
            # trial.
            self.readings = {preparation_of(self.recipe): plain, key: read(recipe)}
        if not np.array_equal(self.readings[key].rows_by_star, plain.rows_by_star):
            raise InputError("These settings change which stars are usable, so their score does not compare.")
        return Variant(recipe, self.readings[key])

    def _out_of_time(self) -> bool:
        return time.monotonic() - self.started > (self.options.seconds or np.inf)

    def _every_trial_fails(self) -> bool:
        """Whether to give up early. A misspelt key fails every trial, and should not use up the budget."""
        return len(self.trials) > DEFAULT_TRIALS and all(trial.cause for trial in self.trials[1:])
