"""The one pipeline: split by star, fit a member for each fold, calibrate on the out-of-fold scores."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from skysift.calibration import Calibration
from skysift.cores import available_cores
from skysift.domain import Domain
from skysift.errors import InputError
from skysift.evaluation import chosen_metrics
from skysift.folds import deal_folds, set_aside
from skysift.learning import FitContext
from skysift.member import Member
from skysift.preparation import Labelled, prepare
from skysift.progress_bars import progress
from skysift.provenance import versions
from skysift.recipe import Recipe
from skysift.trained import TrainedModel
from skysift.training import HELD_OUT, Training


class Pipeline:
    """Pass `labelled` to share one reading among recipes that differ only in the steps that learn."""

    def __init__(self, recipe: Recipe, labelled: Labelled | None = None, threads: int | None = None) -> None:
        self.started = time.monotonic()
        self.recipe, self.threads = recipe, threads or available_cores()
        self.labelled = prepare(recipe) if labelled is None else labelled
        self._check()
        self.fold = self._deal()

    def fit_fold(self, fold: int, threads: int | None = None) -> tuple[Member, np.ndarray]:
        """The member that never saw `fold`, and its scores for that fold's real rows."""
        recipe, labelled = self.recipe, self.labelled
        context = FitContext(
            labelled.task,
            seed=recipe.seed + fold,
            threads=threads or self.threads,
            fold=fold,
            folds=recipe.evaluate.folds,
            started=self.started,
        )
        member = Member.fit(recipe, labelled.take((self.fold != fold) & (self.fold != HELD_OUT)), context)
        return member, self.score(member, fold)

    def fit(self) -> TrainedModel:
        recipe, labelled, folds = self.recipe, self.labelled, self.recipe.evaluate.folds
        # All folds at once leave no core idle while the last one finishes.
        side_by_side = folds if recipe.model.component.folds_in_threads and self.threads > 1 else 1
        threads = max(1, self.threads // side_by_side)
        with ThreadPoolExecutor(side_by_side) as pool:
            run = pool.map if side_by_side > 1 else map
            fits = run(lambda fold: self.fit_fold(fold, threads), range(folds))
            members, scores = zip(*progress(fits, "Training folds", folds), strict=True)

        held_out = [self.score(member, HELD_OUT) for member in members] if recipe.evaluate.holdout else []
        training, real = self.remember(scores, held_out), labelled.take(labelled.scored)
        once = training.once_each(labelled.task, recipe.seed)
        seen = once[training.fold[once] != HELD_OUT]
        resolved = recipe.model.component.resolve([member.state["model"] for member in members])
        recipe = replace(recipe, model=replace(recipe.model, component=resolved))
        # On one thread, as BLAS sums in another order on several, and equal runs must write equal files.
        with threadpool_limits(1, "blas"):
            domain = Domain.learn(members[0].transform(real.stars))
        return TrainedModel(
            recipe=recipe,
            task=labelled.task,
            members=members,
            calibration=Calibration.fit(training.score[seen], real.y[seen], labelled.task, recipe.evaluate),
            domain=domain,
            training=training,
            provenance={"versions": versions(recipe), **labelled.account},
        )

    def remember(self, scores: Sequence[np.ndarray], held_out: Sequence[np.ndarray]) -> Training:
        """The real rows, from each member's scores for its own fold and for the hold-out, if there is one."""
        real, fold = self.labelled.take(self.labelled.scored), self.fold[self.labelled.scored]
        score = np.empty((len(fold), *scores[0].shape[1:]))
        for at, part in enumerate(scores):
            score[fold == at] = part
        if held_out:
            score[fold == HELD_OUT] = np.mean(held_out, axis=0)
        stars = replace(real.stars, spectra=None, features=None, feature_names=())
        return Training(stars, real.star, fold, score)

    def score(self, member: Member, fold: int) -> np.ndarray:
        """A member's scores for the real rows of a fold, or of `HELD_OUT`."""
        unseen = self.labelled.stars.take((self.fold == fold) & self.labelled.scored)
        return member.score(member.transform(unseen).matrix)

    def _check(self) -> None:
        task, model = self.labelled.task, self.recipe.model
        if task.kind not in model.component.tasks:
            raise InputError(f"model.use: {model.name} does no {task.kind}. `skysift list model` has others.")
        chosen_metrics(self.recipe, task)

    def _deal(self) -> np.ndarray:
        """Each row's fold, dealt among the scored rows; a row that only trains follows its star."""
        labelled, options, seed = self.labelled, self.recipe.evaluate, self.recipe.seed
        task, star, y = labelled.task, labelled.star[labelled.scored], labelled.y[labelled.scored]
        self._require_stars(star, y, options.folds, "folds. Add stars or lower evaluate.folds")
        held = set_aside(star, y, task, options.holdout, seed)
        if options.holdout:
            self._require_stars(star[held], y[held], 1, "needed in the hold-out. Raise evaluate.holdout")
            self._require_stars(star[~held], y[~held], options.folds, "folds. Lower evaluate.holdout")
        by_star = np.full(labelled.star.max() + 1, options.folds)
        by_star[star[held]] = HELD_OUT
        by_star[star[~held]] = deal_folds(star[~held], y[~held], task, options.folds, seed)
        return by_star[labelled.star]

    def _require_stars(self, star: np.ndarray, y: np.ndarray, fewest: int, cure: str) -> None:
        classes = self.labelled.task.classes
        counts = {name: len(np.unique(star[y == at])) for at, name in enumerate(classes)}
        present = [name for name, count in counts.items() if count]
        if len(present) == 1 and fewest > 1:
            raise self._too_few(f"one class only: every usable star is {present[0]}. Add the other class.")
        for name, count in (counts or {"labelled": len(np.unique(star))}).items():
            if count < fewest:
                raise self._too_few(f"{count} distinct {name} stars, fewer than the {fewest} {cure}.")

    def _too_few(self, problem: str) -> InputError:
        """With what was read and flagged, which usually says where the stars went."""
        account = self.labelled.account
        flags = [f"{rows:,} flagged {name}" for name, rows in account.get("flags", {}).items()]
        return InputError(f"data: {problem} Read: {'; '.join([*account.get('notes', [])[:10], *flags])}.")
