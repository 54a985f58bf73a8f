import json

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn import metrics as reference

import skysift
from skysift.contracts.model import Metric
from skysift.data.predictions import Predictions
from skysift.data.task import Task
from skysift.labelled.folds import deal_folds
from skysift.recipe.parsing import choose
from toy_stars import toy_recipe, toy_stars


def measure(name, predictions):
    return choose("metric", Metric, name, "").component.measure(predictions)


@given(st.integers(0, 1000), st.integers(2, 4), st.integers(0, 3))
def test_class_metrics_equal_scikit_learns_even_with_ties(seed, classes, decimals):
    random = np.random.default_rng(seed)
    y = np.r_[np.arange(classes), random.integers(classes, size=40)]
    truth = np.eye(classes)[y]
    odds = np.exp((truth + random.normal(size=truth.shape)).round(decimals))
    probability = odds / odds.sum(axis=1, keepdims=True)
    two = classes == 2
    predictions = Predictions(
        Task(tuple("abcd"[:classes])), y, probability[:, 1] if two else odds, probability
    )
    ranked = (y, probability[:, 1]) if two else (truth, probability)
    decided = (y, probability.argmax(axis=1))
    average = {"average": "binary" if two else "macro", "zero_division": 0}
    expected = {
        "average-precision": reference.average_precision_score(*ranked),
        "roc-auc": reference.roc_auc_score(*ranked),
        "precision": reference.precision_score(*decided, **average),
        "recall": reference.recall_score(*decided, **average),
        "f1": reference.f1_score(*decided, **average),
        "accuracy": reference.accuracy_score(*decided),
        "brier": reference.mean_squared_error(*ranked),
    }
    assert {name: measure(name, predictions) for name in expected} == pytest.approx(expected)


def test_regression_metrics_by_hand():
    calibrated = np.array([[0, 2, 2], [3, 4, 2.0]])
    predictions = Predictions(Task(), np.array([1.0, 5.0]), np.array([2.0, 2.0]), calibrated)
    found = [measure(name, predictions) for name in ("mae", "sigma", "constant-mae", "coverage")]
    assert found == [2.0, 2.0, 2.0, 0.5]


@given(st.lists(st.integers(1, 6), min_size=30, max_size=80), st.integers(2, 6), st.integers(0, 99))
def test_folds_keep_stars_whole_and_share_out_each_class(sizes, folds, seed):
    star = np.repeat(np.arange(len(sizes)), sizes)
    y = (star % 4 == 0).astype(int)
    fold = deal_folds(star, y, Task(("a", "b")), folds, seed)
    assert len(set(zip(star, fold, strict=True))) == len(sizes)
    for label in (0, 1):
        stars = [len(set(star[(fold == one) & (y == label)])) for one in range(folds)]
        assert max(stars) - min(stars) <= 1


def test_intervals_count_stars_not_repeated_rows():
    stars = toy_stars(200, separation=0.2)
    once, often = (
        skysift.train(toy_recipe(rows)).metrics["roc-auc"] for rows in (stars, stars[[*range(200)] * 9])
    )
    assert often["high"] - often["low"] == pytest.approx(once["high"] - once["low"], rel=0.25)


def test_listing_the_positives_many_times_inflates_neither_metrics_nor_probabilities():
    stars = toy_stars(1500, separation=0.15)
    repeated = stars[[*range(1500), *np.flatnonzero(stars["label"]).repeat(7)]]
    once, often = (skysift.train(toy_recipe(rows)) for rows in (stars, repeated))
    precision = [model.metrics["average-precision"]["value"] for model in (once, often)]
    assert precision[1] == pytest.approx(precision[0], abs=0.02)
    assert often.predict(toy_stars(1000, 1, 0.15))["probability"].mean() == pytest.approx(0.2, abs=0.02)


def test_stars_that_only_share_rounded_magnitudes_each_count():
    stars = toy_stars(3000)
    for band in "ugri":
        stars[band] = (2 * stars[band]).round() / 2
    model = skysift.train(toy_recipe(stars))
    assert len(np.unique(model.out_of_fold.star)) < 500
    assert len(model.evaluation.rows) == model.summary()["stars"] == 3000


def test_the_interval_holds_the_planted_auc():
    # Two Gaussians 0.2 apart with sigma 0.15: AUC = Phi(0.2 / 0.15 / sqrt 2) = 0.827.
    fits = [skysift.train(toy_recipe(toy_stars(500, seed, separation=0.2))) for seed in range(12)]
    assert sum(fit.metrics["roc-auc"]["low"] < 0.827 < fit.metrics["roc-auc"]["high"] for fit in fits) >= 10


@pytest.mark.parametrize("resampler", ["smote", "undersample", "class-weight"])
def test_calibration_undoes_resampling(resampler):
    recipe, pool = toy_recipe(toy_stars(1000, separation=0.2), resampler=resampler), toy_stars(2000, 1, 0.2)
    assert skysift.train(recipe).predict(pool)["probability"].mean() == pytest.approx(0.2, abs=0.02)
    skewed = skysift.train(recipe, settings={"evaluate.calibrate": False})
    assert skewed.predict(pool)["probability"].mean() > 0.33


def test_regression_intervals_cover_new_stars():
    pool = toy_stars(2000, seed=1)
    scores = skysift.train(toy_recipe(toy_stars(1000), "ridge", {"target": "teff"})).predict(pool)
    assert np.std(scores["value"] - pool["teff"]) == pytest.approx(50, rel=0.1)
    inside = (scores["value_low"] <= pool["teff"]) & (pool["teff"] <= scores["value_high"])
    assert inside.mean() == pytest.approx(0.9, abs=0.03)


def test_many_classes_from_a_dataframe():
    pool = toy_stars(100, seed=1)
    scores = skysift.train(toy_recipe(toy_stars().to_pandas(), answer={"label": "kind"})).predict(
        pool.to_pandas()
    )
    assert np.mean(scores["class"] == pool["kind"]) > 0.9
    assert scores["id"].tolist() == pool["id"].tolist()
    np.testing.assert_allclose(sum(scores[f"probability_{name}"] for name in ("blue", "plain", "red")), 1)


def test_the_shell_and_python_agree(cli, tmp_path):
    toy_stars().write(tmp_path / "stars.fits")
    recipe = skysift.load_recipe(toy_recipe(tmp_path / "stars.fits"))
    (tmp_path / "r.toml").write_text(recipe.to_toml())
    printed = json.loads(cli("evaluate", tmp_path / "r.toml", "--json").out)["metrics"]["average-precision"]
    row = skysift.evaluate(recipe).loc["average-precision"]
    assert printed == {key: row[key] for key in ("value", "low", "high")}


def test_a_perfect_score_has_the_interval_of_a_count():
    stars = toy_stars(580, separation=3)
    metrics = skysift.train(toy_recipe(stars)).metrics
    # With no error in n trials, the exact 95% interval starts at 0.025 ** (1 / n).
    for name in "precision", "recall", "f1", "average-precision", "roc-auc":
        assert metrics[name] == pytest.approx({"value": 1, "low": 0.025 ** (1 / 116), "high": 1})
    assert metrics["accuracy"]["low"] == pytest.approx(0.025 ** (1 / 580))
