"""Rows to check by hand: duplicates, conflicting labels, and labels that look wrong."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.stats import median_abs_deviation

from skysift import Predictions, TrainedModel
from skysift.tables import described, identity_columns
from skysift_report.audit.finding import Finding, Status
from skysift_report.wording import counted

# A label is doubtful if its predicted probability is below this fraction of the mean for its class.
DOUBT = 0.25
OUTLIER_SIGMAS = 5


def find_suspects(model: TrainedModel) -> tuple[list[Finding], pa.Table]:
    """The findings, and the rows behind them with the most doubtful first."""
    training, task = model.out_of_fold, model.task
    seen = Predictions(task, training.y, training.score, model.calibration.apply(training.score))
    star = np.unique(training.star, return_inverse=True)[1]
    doubt, wrong = _doubt(seen)
    repeated, conflicting = np.bincount(star)[star] > 1, _conflicting(star, seen)

    def finding(subject: str, rows: np.ndarray, status: Status, remark: str) -> Finding:
        words = f"{counted(rows.sum(), 'row')} of {counted(len(np.unique(star[rows])), 'star')}, {remark}"
        if not rows.any():
            status, words = "ok", "none"
        return Finding("labels", subject, status, words, float(rows.sum()), float(len(rows)))

    doubted = "far from what a model that never saw them predicts"
    if model.recipe.data.has_background:
        doubted += "; background stars among them may be discoveries"
    findings = [
        finding("duplicates", repeated, "caution", "kept in one fold with their repeats"),
        finding("conflicting labels", conflicting, "warning", "at odds with another row of the same star"),
        finding("doubtful labels", wrong, "caution", doubted),
    ]
    flags = {"duplicate": repeated, "conflicting_label": conflicting, "doubtful_label": wrong}
    table = identity_columns(replace(training.stars, flags=flags, fatal=frozenset()))
    for name, description, values in _columns(star, seen, doubt):
        table = table.append_column(described(name, values.type, description), values)
    rows = np.flatnonzero(repeated | wrong)
    # Conflicts, then doubtful labels, then plain duplicates; the rows of a repeated star stay together.
    order = np.lexsort([np.where(wrong & ~conflicting, -doubt, star), ~(wrong | conflicting), ~conflicting])
    return findings, table.take(order[np.isin(order, rows)])


def errors(seen: Predictions) -> np.ndarray:
    """Return each row's probability of not being in its labelled class, or its absolute residual."""
    if seen.task.classes:
        return 1 - seen.calibrated[np.arange(len(seen.y)), seen.y]
    return np.abs(seen.y - seen.score)


def _doubt(seen: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """How far each label is from its out-of-fold prediction, and whether that is too far."""
    if not seen.task.classes:
        sigmas = errors(seen) / _scatter(seen)
        return sigmas, sigmas > OUTLIER_SIGMAS
    label_probability = 1 - errors(seen)
    # Compare with the mean of the star's own class, because all members of a rare, difficult class have low
    # probabilities.
    usual = np.bincount(seen.y, label_probability) / np.bincount(seen.y)
    return 1 - label_probability, (label_probability < DOUBT * usual[seen.y]) & (
        seen.calibrated.argmax(axis=1) != seen.y
    )


def _scatter(seen: Predictions) -> float:
    residual = seen.y - seen.score
    return float(median_abs_deviation(residual, scale="normal") or residual.std() or 1)


def _conflicting(star: np.ndarray, seen: Predictions) -> np.ndarray:
    highest, lowest = np.full(star.max() + 1, -np.inf), np.full(star.max() + 1, np.inf)
    np.maximum.at(highest, star, seen.y)
    np.minimum.at(lowest, star, seen.y)
    return (highest - lowest)[star] > (0 if seen.task.classes else OUTLIER_SIGMAS * _scatter(seen))


def _columns(star: np.ndarray, seen: Predictions, doubt: np.ndarray) -> list[tuple[str, str, pa.Array]]:
    if seen.task.classes:
        names = pa.array(seen.task.classes)
        given, predicted = names.take(seen.y), names.take(seen.calibrated.argmax(axis=1))
        meaning = "Probability of another class than the label"
    else:
        given, predicted, meaning = pa.array(seen.y), pa.array(seen.score), "Residual, in robust sigmas"
    return [
        ("star", "Shared by the rows of one star", pa.array(star + 1)),
        ("label", "As given", given),
        ("predicted", "By a model that never saw the star", predicted),
        ("doubt", meaning, pa.array(doubt)),
    ]
