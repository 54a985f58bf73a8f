"""What the papers' protocols would have claimed. The only place in Skysift that computes a leaky score."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np
import pyarrow as pa

from skysift import (
    Calibration,
    FitContext,
    InputError,
    Labelled,
    Metric,
    Pipeline,
    Predictions,
    Resampler,
    Sample,
    Stars,
    TrainedModel,
    choose,
)
from skysift_report.audit.finding import Finding
from skysift_report.audit.suspects import errors

NEGLIGIBLE = 0.01
# A balanced test of this many rows measures a score to a few thousandths, so no further folds are fitted.
ENOUGH_SCORED = 5000


def honest_score(model: TrainedModel) -> Finding:
    scores = _measure(model.evaluation.predictions)
    words = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
    return Finding("protocol", "split by star", "ok", f"honest: {words}", next(iter(scores.values())))


def leaky_scores(model: TrainedModel, labelled: Labelled) -> Iterator[Finding]:
    honest = _measure(model.evaluation.predictions)
    protocols = {"ungrouped repeats": _ungrouped}
    if model.task.classes:
        protocols |= {"balanced test": _balanced, "SMOTE before the split": _smote_first}
    for subject, protocol in protocols.items():
        try:
            leaky = _measure(protocol(model, labelled))
        except InputError as error:
            yield Finding("protocol", subject, "untested", str(error))
            continue
        words = ", ".join(
            f"{name} {value:.3f} ({value - honest[name]:+.3f})" for name, value in leaky.items()
        )
        headline = next(iter(honest))
        yield Finding("protocol", subject, "leaky", f"LEAKY: {words}", leaky[headline], honest[headline])


def _measure(predictions: Predictions) -> dict[str, float]:
    names = ("average-precision", "precision", "f1") if predictions.task.classes else ("mae",)
    return {name: choose("metric", Metric, name, "audit").component.measure(predictions) for name in names}


def _ungrouped(model: TrainedModel, labelled: Labelled) -> Predictions:
    """Split by row instead of by star, so that a star's repeats and augmented copies leak into training."""
    repeated, error = np.bincount(labelled.star) > 1, errors(model.evaluation.predictions)
    if not repeated.any():
        raise InputError("no star is repeated")
    groups = [labelled.star[labelled.y == at] for at in range(len(model.task.classes))] or [labelled.star]
    few = all(repeated[stars].mean() < NEGLIGIBLE for stars in groups)
    if few and error[repeated[model.evaluation.star]].sum() <= NEGLIGIBLE * error.sum():
        raise InputError(f"too few repeats to matter: under {NEGLIGIBLE:.0%} of the rows and of the error")
    rows = np.arange(len(labelled.star))
    return Pipeline(model.recipe, replace(labelled, star=rows)).fit().evaluation.predictions


def _balanced(model: TrainedModel, labelled: Labelled) -> Predictions:
    """Return the leak-free predictions, reweighted as if every class were equally common."""
    seen = model.evaluation.predictions
    counts = np.bincount(seen.y)
    if model.recipe.evaluate.calibrate:
        odds = seen.calibrated / counts
        seen = replace(seen, calibrated=odds / odds.sum(axis=1, keepdims=True))
    # Repeating the rare classes' rows approximates the mean over all balanced samples, without sampling
    # noise.
    members = [np.resize(np.flatnonzero(seen.y == at), counts.max()) for at in range(len(counts))]
    return seen.take(np.concatenate(members))


def _smote_first(model: TrainedModel, labelled: Labelled) -> Predictions:
    """Apply SMOTE before the split, so that synthetic rows are tested on models trained on their parents."""
    recipe, real = model.recipe, labelled.take(~labelled.synthetic)
    own = recipe.resampler if recipe.resampler and recipe.resampler.name == "smote" else None
    smote = (own or choose("resampler", Resampler, "smote", "audit")).component
    stars = model.fold_models[0].transform(real.stars)
    sample = Sample(stars.matrix, real.y, real.star, real.synthetic)
    sample = smote.resample(sample, FitContext(model.task, recipe.seed))
    rows = np.arange(len(sample))
    mixed = Labelled(
        Stars(
            pa.array(rows), features=sample.x, feature_names=stars.feature_names, y=sample.y, numbered=True
        ),
        model.task,
        star=np.where(sample.synthetic, real.star.max() + 1 + rows, sample.star),
        synthetic=np.zeros(len(rows), bool),
        scored=np.pad(real.scored, (0, len(rows) - len(real.y)), constant_values=True),
        observed=np.pad(real.observed, (0, len(rows) - len(real.y))),
        provenance=labelled.provenance,
    )
    return _first_folds(Pipeline(replace(recipe, features=(), resampler=None), mixed))


def _first_folds(pipeline: Pipeline) -> Predictions:
    """Predict just enough folds to reach `ENOUGH_SCORED` rows, and calibrate on those same rows."""
    rows, options = pipeline.labelled, pipeline.recipe.evaluate
    labels = [rows.y[(pipeline.fold == fold) & rows.scored] for fold in range(options.folds)]
    labels = labels[: ceil(ENOUGH_SCORED / len(labels[0]))]
    y = np.concatenate(labels)
    score = np.concatenate([pipeline.fit_fold(fold)[1] for fold in range(len(labels))])
    return Predictions(rows.task, y, score, Calibration.fit(score, y, rows.task, options).apply(score))
