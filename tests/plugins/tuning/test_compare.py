import json
import os
from dataclasses import replace

import numpy as np
import pytest
import tomli_w
from astropy.table import Table

import skysift
from skysift import InputError
from skysift.pipeline import Pipeline
from skysift.recipe.parsing import load_recipe
from skysift_sklearn.linear import Logistic
from skysift_tuning import readings
from skysift_tuning.fitter import Fitter
from skysift_tuning.pairing import Measured, difference
from skysift_tuning.variants import Variant
from toy_stars import toy_recipe, toy_stars

MODELS = {"model.use": ["logistic", "ridge"]}
BLIND = {"features": [{"use": "magnitudes", "bands": ["r"]}]}


def compare(stars=None, output=None, vary=None, workers=1, **tables):
    stars = toy_stars(separation=0.3) if stars is None else stars
    return skysift.compare(toy_recipe(stars, **tables), output, vary=vary, workers=workers)


def by(table, axis, column):
    return dict(zip(table[axis], table[column], strict=True))


@pytest.fixture
def fitted(monkeypatch):
    """The model of each fold that is fitted in this process."""
    names, fit_fold = [], Pipeline.fit_fold
    monkeypatch.setattr(
        Pipeline, "fit_fold", lambda self, fold: names.append(self.recipe.model.name) or fit_fold(self, fold)
    )
    return names


@pytest.fixture
def study(tmp_path):
    toy_stars(separation=0.3).write(tmp_path / "stars.ecsv")
    (tmp_path / "study.toml").write_text(tomli_w.dumps(toy_recipe("stars.ecsv")))
    return tmp_path / "study.toml"


@pytest.mark.parametrize("evaluate", [{}, {"holdout": 0.3}])
def test_each_cell_scores_just_what_evaluate_does(evaluate):
    stars = toy_stars(separation=0.3)
    board = compare(stars, vary=MODELS | {"resampler": ["none", "smote"]}, evaluate=evaluate)
    assert len(board) == 4
    for row in board:
        recipe = toy_recipe(stars, row["model.use"], resampler=row["resampler"], evaluate=evaluate)
        metrics = skysift.train(recipe).metrics
        assert [row["average-precision"], row["low"], row["high"]] == list(
            metrics["average-precision"].values()
        )
        assert row["f1"] == metrics["f1"]["value"]


def test_it_tells_a_clear_difference_from_none():
    cases = {"plain": {}, "nearly the same": {"model": {"C": 1.1}}, "blind": BLIND}
    board = compare(compare={"cases": cases})
    assert list(board["verdict"]) == ["best", "no clear difference", "worse"]
    assert board["case"][2] == "blind"
    assert "no clear difference between" in board.meta["conclusion"]


def test_the_smallest_error_wins_a_regression():
    board = compare(model="ridge", answer={"target": "teff"}, vary={"model.alpha": [1e5, 0.1]})
    assert list(board["model.alpha"]) == ["0.1", "100000.0"]
    assert board["difference_low"][1] > 0
    assert board.meta["conclusion"] == "By mae, 0.1 is clearly the best."


def test_the_luckiest_of_many_equals_is_seldom_called_better_than_a_given_one():
    random, alarms = np.random.default_rng(0), 0
    for _ in range(300):
        one, *rivals = (Measured(value, value + random.normal(size=200)) for value in random.normal(size=20))
        alarms += difference(one, max(rivals, key=lambda rival: rival.value), rivals).high < 0
    assert alarms <= 15  # A plain 95% interval would raise about 60.


def test_pairing_sees_a_steady_gain_far_smaller_than_either_interval():
    random = np.random.default_rng(0)
    luck = random.normal(0, 0.05, 200)
    one, other = Measured(0.81, 0.81 + luck + random.normal(0, 0.002, 200)), Measured(0.8, 0.8 + luck)
    gain = difference(one, other, [other])
    assert (gain.low, gain.high) == pytest.approx((0.01 - 0.0039, 0.01 + 0.0039), abs=0.0006)


def test_features_are_made_once_for_all_the_models(monkeypatch):
    prepared = []
    monkeypatch.setattr(readings, "prepare", lambda recipe: prepared.append(1) or skysift.prepare(recipe))
    compare(vary=MODELS | {"resampler": ["none", "smote"], "features.0.pairs": ["all", "adjacent"]})
    assert len(prepared) == 2


def test_stars_that_one_cell_cannot_use_are_left_out_of_all():
    stars = toy_stars()
    stars["r"][:30] = np.nan
    board = compare(stars, compare={"cases": {"colours": {}, "r alone": BLIND}})
    assert "270 stars (30 more" in board.meta["protocol"]
    alone = skysift.train(toy_recipe(stars[30:])).metrics["average-precision"]["value"]
    assert by(board, "case", "average-precision")["colours"] == alone


def test_a_cell_is_not_charged_for_loading_its_library(monkeypatch):
    fit, seconds = Variant.fit, iter([3, 0.1, 0.1, 0.1, 0.1, *[0.2] * 5])
    monkeypatch.setattr(Variant, "fit", lambda self, fold: replace(fit(self, fold), seconds=next(seconds)))
    assert by(compare(vary=MODELS), "model.use", "seconds") == {"logistic": 0.5, "ridge": 1.0}


def test_a_cell_that_fails_loses_no_other():
    board = compare(vary={"model.use": ["logistic", "knn", "line-evidence"]}, resampler="class-weight")
    assert list(board["verdict"]) == ["best", "failed", "failed"]
    assert "knn cannot take" in by(board, "model.use", "cause")["knn"]


def test_a_study_resumes_where_it_was_interrupted(tmp_path, monkeypatch, fitted):
    whole, fit_fold = compare(vary=MODELS), Pipeline.fit_fold

    def interrupt_the_eighth(self, fold):
        if len(fitted) == 7:
            raise KeyboardInterrupt
        return fit_fold(self, fold)

    fitted.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Pipeline, "fit_fold", interrupt_the_eighth)
        compare(output=tmp_path, vary=MODELS)
    assert not (tmp_path / "leaderboard.csv").exists()
    next((tmp_path / ".fits").iterdir()).write_bytes(b"PK\x03\x04 cut short")
    fitted.clear()
    resumed = compare(output=tmp_path, vary=MODELS)
    assert len(fitted) == 3 + 1
    assert list(resumed["average-precision"]) == list(whole["average-precision"])


def test_no_fit_is_reused_once_a_star_has_changed(tmp_path, fitted):
    stars = toy_stars()
    compare(stars, tmp_path, MODELS)
    stars["u"][5] += 0.01
    compare(stars, tmp_path, MODELS)
    assert len(fitted) == 20


def test_no_fit_is_reused_once_the_same_numbers_have_other_names(tmp_path):
    stars, features = toy_stars(), ["colours", "rotated-colours", {"use": "magnitudes", "bands": ["r"]}]
    compare(stars, tmp_path, MODELS, features=features)
    stars["u"], stars["r"] = stars["r"].copy(), stars["u"].copy()
    recipe = toy_recipe(stars, features=features)
    recipe["data"]["columns"] = ["r", "g", "u", "i"]
    resumed, fresh = (skysift.compare(recipe, to, vary=MODELS, workers=1) for to in (tmp_path, None))
    assert list(resumed["brier"]) == list(fresh["brier"])


def test_no_fit_is_reused_once_a_file_that_a_step_reads_has_changed(tmp_path):
    class Pretrained(Logistic):
        weights: skysift.FilePath

    recipe, digests = load_recipe(toy_recipe(toy_stars())), set()
    recipe = replace(recipe, model=replace(recipe.model, component=Pretrained(weights=tmp_path / "weights")))
    for content in ("old", "newer"):
        (tmp_path / "weights").write_text(content)
        digests.add(Variant(recipe, readings.read(recipe)).digest)
    assert len(digests) == 2


def test_two_tables_in_memory_are_not_taken_for_one():
    sharp, blurred = toy_stars(), toy_stars(separation=0.1)
    board = compare(compare={"cases": {"blurred": {"data.path": blurred}, "sharp": {"data.path": sharp}}})
    assert by(board, "case", "verdict") == {"sharp": "best", "blurred": "worse"}


def test_a_setting_overrides_the_recipes_grid():
    recipe = toy_recipe(toy_stars(), compare={"grid": {"model.C": [1.0], "resampler": ["none", "smote"]}})
    board = skysift.compare(recipe, settings={"model.C": 1e-4}, workers=1)
    stiff = skysift.train(recipe, settings={"model.C": 1e-4}).metrics["brier"]["value"]
    assert by(board, "resampler", "brier")["none"] == stiff


def test_workers_give_the_same_scores_and_outlive_a_crash():
    class Crashing(Logistic):
        def build(self, context):
            os._exit(1)

    recipe = load_recipe(toy_recipe(toy_stars()))
    sound = Variant(recipe, readings.read(recipe))
    crashing = replace(sound, recipe=replace(recipe, model=replace(recipe.model, component=Crashing())))
    with Fitter(2, None) as fitter:
        crashed, *fits = fitter.fit([(crashing, 0), *sound.jobs])
    assert "process died" in crashed.failure
    for fold, fit in enumerate(fits):
        assert fit.scores == pytest.approx(sound.pipeline.fit_fold(fold)[1])


def test_the_shell_writes_a_table_latex_and_a_plot(cli, study):
    study.write_text(study.read_text() + "[compare.cases]\n'50% & $x_{1' = {}\n'=1+1' = {model.C = 0.001}\n")
    folder = study.parent / "out"
    outcome = cli("compare", study, "--vary", "resampler=none,class-weight", "-o", folder, "--workers", 1)
    assert outcome.status == 0
    assert "the same 5 folds of 300 stars" in outcome.out
    table = Table.read(folder / "leaderboard.csv")
    assert set(table["case"]) == {"50% & $x_{1", "'=1+1"}
    assert r"50\% \& \$x\_\{1 & class-weight" in (folder / "leaderboard.tex").read_text()
    assert (folder / "leaderboard.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("key", "typed", "labels"),
    [
        ("model.C", "0.5,2", {"0.5", "2"}),
        ("data.columns", '["u","g"],["u","r"]', {"[u, g]", "[u, r]"}),
        ("model", '{use="ridge",alpha=2},{use="knn"}', {"ridge alpha=2", "knn"}),
    ],
)
def test_the_shell_reads_numbers_lists_and_tables_and_prints_json(cli, study, key, typed, labels):
    outcome = cli("compare", study, "--vary", f"{key}={typed}", "--json", "--workers", 1)
    assert {cell[key] for cell in json.loads(outcome.out)["cells"] if not cell["cause"]} == labels


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "nothing to compare"),
        ({"model.Cee": [1, 2]}, "model.Cee: unknown key"),
        ({"model.C": 1}, "needs a list"),
        ({"model.C": [1, 1]}, "twice"),
        ({"seed": [0, 1]}, "do not compare"),
        ({"evaluate.folds": [3, 5]}, "do not compare"),
        ({"data.label": ["label", "kind"]}, "do not compare"),
        ({"model.C": list(range(1, 1002))}, "over the limit of 1,000"),
    ],
)
def test_an_unfair_or_empty_study_is_refused_before_any_fit(vary, message, fitted):
    with pytest.raises(InputError, match=message):
        compare(vary=vary)
    assert not fitted
