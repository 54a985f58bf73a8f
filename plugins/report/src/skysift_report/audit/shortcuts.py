"""Tests whether an observing circumstance, such as the date or sky position, predicts the label by itself."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.stats import kendalltau
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from skysift import CatalogueSource, InputError, Labelled, Recipe, Stars, deal_folds
from skysift.tables import available_cores, numbers, open_catalogues, text
from skysift_report.audit.finding import Finding, Status
from skysift_report.sampling import by_class

COLUMN_NAMES = {
    "parallax": r"parallax|plx",
    "S/N": r"snr_?\w?|s/n|sn_median\w*",
    "date": r"l?mjd|obsdate|date([-_]obs)?",
    "plate": r"plate(_?id)?|planid",
    "release": r"(data_)?release",
}
CHANCE, CAUTION, WARNING = 0.5, 0.55, 0.7
# The level is strict because the audit runs many tests: one for each circumstance, and for each class.
SIGNIFICANCE = 1e-4
VERDICTS = {
    "ok": "no sign that it predicts",
    "unclear": "too few stars to tell if it predicts",
    "caution": "alone hints at",
    "warning": "alone predicts",
}
MOST_ROWS = 20_000
FOLDS = 5


def unread_columns(recipe: Recipe) -> list[str]:
    """Return the circumstance columns that every labelled catalogue has, even if the recipe reads none."""
    if not isinstance(recipe.source.component, CatalogueSource):
        return []
    catalogues = open_catalogues(recipe.data.inputs, recipe.source.component.table)
    names = [set(catalogue.schema.names) for catalogue in catalogues]
    shared = sorted(set.intersection(*names)) if names else []
    return _matching("|".join(COLUMN_NAMES.values()), shared)


def find_shortcuts(labelled: Labelled, answer: str, named: Sequence[str], seed: int) -> list[Finding]:
    """Test each circumstance. `answer` is the label's column, and `named` are the user's extra columns."""
    real = np.flatnonzero(labelled.scored)
    rows = labelled.take(real[by_class(labelled.y[real], labelled.task, MOST_ROWS, seed)])
    fold = deal_folds(rows.star, rows.y, rows.task, FOLDS, seed)
    # Regressing on one-hot labels estimates class probabilities, so one regressor serves every task.
    truth = np.eye(len(rows.task.classes))[rows.y] if rows.task.classes else rows.y

    def try_alone(subject: str, values: np.ndarray | None) -> Finding:
        if values is None:
            return Finding("shortcut", subject, "untested", "not in the data")
        if np.isclose(values, values[0], rtol=0, atol=0, equal_nan=True).all():
            return Finding("shortcut", subject, "ok", "the same for every star", CHANCE, CHANCE)
        trees = ExtraTreesRegressor(20, min_samples_leaf=5, random_state=seed)
        guess = cross_val_predict(trees, values, truth, cv=PredefinedSplit(fold))
        return _judge(subject, rows, truth, guess)

    circumstances = _circumstances(rows.stars, answer, named)
    with ThreadPoolExecutor(available_cores()) as threads:
        return list(threads.map(try_alone, circumstances, circumstances.values()))


def _judge(subject: str, rows: Labelled, truth: np.ndarray, guess: np.ndarray) -> Finding:
    what, measure = "the label", "ROC AUC"
    if rows.task.classes:
        areas = [roc_auc_score(is_class, odds) for is_class, odds in zip(truth.T, guess.T, strict=True)]
        best = int(np.argmax(areas))
        skill, truth, guess = float(areas[best]), truth[:, best], guess[:, best]
        if rows.task.kind == "multiclass":
            what = f"the class {rows.task.classes[best]}"
    else:
        what, measure = "the target", "concordance"
        skill = float(1 + np.nan_to_num(kendalltau(truth, guess).statistic)) / 2
    # Test significance on one row per star, because repeats are not independent evidence.
    one_each = np.unique(rows.star, return_index=True)[1]
    significant = kendalltau(truth[one_each], guess[one_each], alternative="greater").pvalue < SIGNIFICANCE
    status: Status
    if skill >= CAUTION and not significant:
        status = "unclear"
    elif skill >= WARNING:
        status = "warning"
    elif skill >= CAUTION:
        status = "caution"
    else:
        status = "ok"
    words = f"{VERDICTS[status]} {what} ({measure} {skill:.2f})"
    return Finding("shortcut", subject, status, words, skill, CHANCE)


def _circumstances(stars: Stars, answer: str, named: Sequence[str]) -> dict[str, np.ndarray | None]:
    """A matrix for each circumstance, or None where the data lack it."""
    columns = {name: pa.array(values) for name, values in stars.columns.items()} | dict(stars.extra)
    others = [name for name in columns if name.casefold() != answer.casefold()]
    photometry = [stars.columns[name] for name in (*stars.bands, *stars.colours)]
    found = {
        "position": stars.positions if "ra" in stars.columns else None,
        "brightness": _brightness(stars),
        "missing bands": np.isnan(photometry).T.astype(float) if photometry else None,
    }
    groups = {subject: _matching(pattern, others) for subject, pattern in COLUMN_NAMES.items()}
    for subject, names in (groups | {name: [name] for name in named}).items():
        found[subject] = np.column_stack([_ranks(columns[name]) for name in names]) if names else None
    return found


def _brightness(stars: Stars) -> np.ndarray | None:
    # Use only one band. Two would reveal a colour, which is a legitimate predictor.
    if stars.bands:
        return stars.columns[stars.bands[len(stars.bands) // 2]][:, None]
    if stars.spectra is None:
        return None
    flux = np.ma.masked_where(stars.spectra.ivar == 0, stars.spectra.flux)
    return _ranks(pa.array(flux.mean(axis=1).filled(np.nan)))[:, None]


def _ranks(column: pa.Array) -> np.ndarray:
    """Rank numbers or text, with NaN where blank. Ranks spread the trees' random splits evenly over stars."""
    try:
        column = pa.array(numbers(column, ""), from_pandas=True)
    except InputError:
        column = text(column)
    ranks = pc.rank(column, tiebreaker="min").to_numpy().astype(float)
    return np.where(column.is_null().to_numpy(zero_copy_only=False), np.nan, ranks)


def _matching(pattern: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]
